"""Judges measurements of the data: Great Expectations, and drift."""
