"""Lists leave here, as files or tables, and are recorded as used."""
