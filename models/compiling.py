"""Compiles loops with numba."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """The code is kept for the next process, if numba has a folder that it can write to."""
    jit = partial(numba.njit, nogil=True, error_model="numpy")
    try:
        return cast(F, jit(cache=True)(function))
    except RuntimeError:
        return cast(F, jit(cache=False)(function))
