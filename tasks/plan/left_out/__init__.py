"""Who may not be listed: not eligible, excluded, or in cool-down."""
