"""Decides what a column holds, and how to read it."""
