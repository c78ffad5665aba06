"""History and populations that are built from entities and their dated events, as of a day."""
