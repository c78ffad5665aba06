"""The tables and the contenders of the accuracy benchmark."""
