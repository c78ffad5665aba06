"""Whom a budget should reach, and what contact did."""
