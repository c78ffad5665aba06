"""Reads each file format as rows of text. A new format goes here."""
