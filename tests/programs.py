"""What becomes of a test that needs a program which this machine lacks."""

import os

import pytest


def lacking(program):
    """Skip the test, or fail it in CI, where every test must run."""
    message = f"{program} is not installed. `make test` installs it where it may use apt-get."
    if os.environ.get("CI"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)
