"""What a timed process starts with."""

import os

# Importing risklist has set the last two, and each program is to have its own defaults.
UNSET = ("PREFECT_API_URL", "OMP_WAIT_POLICY", "OPENBLAS_THREAD_TIMEOUT")


def environment(checkout=None):
    """With no Prefect server configured, whatever the shell has. `checkout` is another risklist."""
    env = {key: value for key, value in os.environ.items() if key not in UNSET}
    return env | ({"PYTHONPATH": str(checkout.resolve() / "src")} if checkout else {})
