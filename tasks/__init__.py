"""Prefect tasks and the I/O behind them: a folder for each stage, and for what stages share."""
