"""Prefect tasks and the I/O behind them. Nothing here is public."""
