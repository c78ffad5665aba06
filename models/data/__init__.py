"""Coded rows, as models see them, and their summaries."""
