"""The record of used lists: export, cancel, who must wait, and what their arms showed."""
