"""Keeps cell values out of Prefect, whose server may be someone else's.

A message of ours writes any cell value in quotes, and loses what is quoted. A library may put one
anywhere, so its messages are withheld whole. Callers and the `runs` table get the real error.
"""

import re
from collections.abc import Callable, Iterator
from functools import wraps
from typing import ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from risklist.errors import CheckError, RisklistError, SettingsError, TransientError

P = ParamSpec("P")
R = TypeVar("R")

# As repr writes text. A quote that is never closed runs to the end of its line. Advice to set a
# check to "warn" stays readable.
QUOTED = re.compile(r"""(?<!\w)(?!(?<= = )"warn")b?(['"])(?:\\.|(?!\1).)*\1?""")
# In a file that has lost its header, the names of the columns are someone's values.
LISTED = re.compile(r"(The choices|Its columns) are: .*")
# Libraries' errors that are about files, settings or a query's text, and never about a row.
ABOUT_NO_ROW = {
    "BinderException",
    "CatalogException",
    "ImportError",
    "IOException",
    "OSError",
    "OutOfMemoryException",
    "ParserException",
    "RisklistError",
    "TOMLDecodeError",
    "ValidationError",
}
KINDS = (CheckError, SettingsError, TransientError)

# Kept apart from the stand-ins, which Prefect may pickle into its result storage.
_originals: WeakKeyDictionary[BaseException, Exception] = WeakKeyDictionary()


def redacted(text: str) -> str:
    return LISTED.sub(r"\1 are: …", QUOTED.sub("'…'", text))


def public_message(error: Exception) -> str:
    for cause in _chain(error):
        if ABOUT_NO_ROW.isdisjoint(kind.__name__ for kind in type(cause).__mro__):
            return (
                f"The message of a {type(cause).__name__} may quote the data, so it is kept from "
                "Prefect. `risklist show` prints it."
            )
    text = str(error) if isinstance(error, RisklistError) else f"{type(error).__name__}: {error}"
    return text if redacted(text) == text else f"{redacted(text)} `risklist show` has the values."


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def with_stand_in_errors(function: Callable[P, R]) -> Callable[P, R]:
    """For a function that Prefect runs, and whose error it would log and store."""

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if not (stand_in := _stand_in(error)):
                raise
        # Raised out here, so that the real error is not chained to it.
        raise stand_in

    return guarded


def _stand_in(error: Exception) -> Exception | None:
    """Apart from `guarded`, which goes to Dask workers with every global that it names."""
    library = type(error).__module__.partition(".")[0]
    if (
        isinstance(error, OSError)
        or library in ("prefect", "httpx")
        or original(error) is not error
    ):
        return None
    kind = next((kind for kind in KINDS if isinstance(error, kind)), RisklistError)
    stand_in = kind(public_message(error)).with_traceback(error.__traceback__)
    _originals[stand_in] = error
    return stand_in


def with_real_errors(call: Callable[[], R]) -> R:
    try:
        return call()
    except RisklistError as error:
        real = original(error)
    raise real


def original(error: Exception) -> Exception:
    return _originals.get(error, error) if isinstance(error, RisklistError) else error
