"""From risks and campaigns to lists, and their export."""
