"""Replays the past: the lists that each earlier day would have had, and the events on them."""
