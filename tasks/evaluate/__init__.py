"""Measures scores that were made elsewhere."""
