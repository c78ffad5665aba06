"""The results file: its schema, publishing, and what is read back from it."""
