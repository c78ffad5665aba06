"""The command line. Heavy libraries load inside the commands that need them."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn

from risklist.cli.parser import parse
from risklist.errors import RisklistError, SettingsError

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130


def main() -> NoReturn:
    # A scheduler's stop is treated as Ctrl-C is, so that the run is recorded as failed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Libraries and trees are millions of small objects that live long, and little is garbage.
    gc.set_threshold(100_000)
    status = execute(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    # All work is on disk. Unloading Prefect and Great Expectations would take two more seconds.
    os._exit(status)


def execute(arguments: Sequence[str]) -> int:
    from pkgutil import resolve_name

    from risklist.wording.arguments import called_from

    args = parse(arguments)
    level = logging.DEBUG if args.verbose else logging.INFO
    with plain_logging(level) as logger, called_from("command line"):
        try:
            resolve_name(f"risklist.cli.{args.handler}")(args)
            sys.stdout.flush()
        except KeyboardInterrupt:
            logger.error("Interrupted.")
            return INTERRUPTED
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (RisklistError, OSError) as error:
            logger.error("%s", error, exc_info=args.verbose)
            return WRONG_USAGE if isinstance(error, SettingsError) else FAILED
    return 0


@contextmanager
def plain_logging(level: int) -> Iterator[logging.Logger]:
    """Print progress and warnings as bare sentences."""
    logger, handler = logging.getLogger("risklist"), _Plain()
    logger.addHandler(handler)
    logger.setLevel(level)
    logger.propagate = False
    try:
        yield logger
    finally:
        logger.removeHandler(handler)
        logger.propagate = True


@contextmanager
def steps_in_passing() -> Iterator[None]:
    """Show each step only while it lasts, so that the results are all that stays on the screen."""
    from risklist.progress import passing_line

    if (logger := logging.getLogger("risklist")).isEnabledFor(logging.DEBUG):
        yield
        return
    handlers = [one for one in logger.handlers if isinstance(one, _Plain)]
    with passing_line() as show, ExitStack() as stack:

        def lasts(record: logging.LogRecord) -> bool:
            if record.levelno > logging.INFO or getattr(record, "is_lasting", False):
                return True
            show(record.getMessage().strip())
            return False

        for handler in handlers:
            handler.addFilter(lasts)
            stack.callback(handler.removeFilter, lasts)
        yield


class _Plain(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        # The stages of one command read the same tables, and would each say the same of them.
        if record.levelno == logging.WARNING:
            if (text := record.getMessage()) in self._warned:
                return
            self._warned.add(text)
        # Looked up each time: a progress bar takes it over, to print lines above itself.
        with suppress(OSError):
            print(self.format(record), file=sys.stderr, flush=True)

    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno > logging.INFO else ""
        return prefix + super().format(record)
