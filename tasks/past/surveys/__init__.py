"""The first look that `init` takes at a table, or at entities and their events."""
