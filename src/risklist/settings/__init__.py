"""A study's settings: the keys, and reading them from a file."""
