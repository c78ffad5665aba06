"""The commands and examples that work with dated events and past days."""
