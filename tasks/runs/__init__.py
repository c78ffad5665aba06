"""A run's life: its lock, its staged work, its status and its Prefect server."""
