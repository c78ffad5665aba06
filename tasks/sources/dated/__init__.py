"""Rows with dates: as of a day, and as snapshots."""
