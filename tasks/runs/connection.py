"""Which Prefect server the flows report to, and where that was set."""

import atexit
import logging
import os
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, reduce
from pathlib import Path
from urllib.parse import urlsplit

from risklist.progress import LASTING
from risklist.tasks.runs.server import LOOPBACK, bypass_proxy, starting_server

log = logging.getLogger(__name__)

TOML_SETTINGS = {"prefect.toml": ("api",), "pyproject.toml": ("tool", "prefect", "api")}


def configured_api() -> str | None:
    """From the environment, a .env file, prefect.toml, pyproject.toml or a profile."""
    from prefect.settings import get_current_settings

    bypass_proxy()
    return get_current_settings().api.url


def without_password(url: str | None) -> str:
    parts = urlsplit(url or "")
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def where_set(url: str) -> str:
    from dotenv import dotenv_values
    from prefect.context import get_settings_context

    if os.environ.get("PREFECT_API_URL") == url:
        return "the environment variable PREFECT_API_URL"
    if Path(".env").is_file() and dotenv_values(".env").get("PREFECT_API_URL") == url:
        return f"PREFECT_API_URL in {Path('.env').absolute()}"
    for name, keys in TOML_SETTINGS.items():
        if (file := Path(name)).is_file():
            document = tomllib.loads(file.read_text(encoding="utf-8"))
            if reduce(lambda table, key: table.get(key, {}), keys, document).get("url") == url:
                return f"api.url in {file.absolute()}"
    context = get_settings_context()
    if url in context.profile.settings.values():
        return f"the Prefect profile {context.profile.name} in {context.settings.profiles_path}"
    return "this program"


def announce(url: str) -> None:
    """A profile is easily forgotten, so one that points to another machine gets a warning."""
    source = where_set(url)
    is_unexpected = source.startswith("the Prefect") and urlsplit(url).hostname not in LOOPBACK
    level = logging.WARNING if is_unexpected else logging.INFO
    said = "Using the Prefect server at %s, set by %s"
    log.log(level, said, without_password(url), source, extra=LASTING)


_announced: set[str] = set()


@contextmanager
def using_server(url: str) -> Iterator[None]:
    """For a server that has been named to the user already."""
    from prefect.settings import PREFECT_API_URL, temporary_settings

    _announced.add(url)
    with temporary_settings({PREFECT_API_URL: url}):
        yield


@contextmanager
def kept_server() -> Iterator[None]:
    """The configured server or else one of our own, which serves this process until it ends."""
    if (url := configured_api()) and url not in _announced:
        announce(url)
    with using_server(url or _own_server()):
        yield


@cache
def _own_server() -> str:
    log.info("Starting a temporary Prefect server on this machine")
    with ExitStack() as stack:
        url = stack.enter_context(starting_server(verbose=False))()
        atexit.register(stack.pop_all().close)
    return url
