"""Shows how far long work has come. It shows only on a terminal, and leaves no lines behind."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

T = TypeVar("T")

# A step's log line is gone once the next one comes. `extra=LASTING` keeps one that is a finding.
LASTING = {"is_lasting": True}

# A terminal has room for one live display, so steps that nest or run side by side share it.
_lock = threading.Lock()
_display: "Progress | None" = None


def tracked(items: Iterable[T], description: str, *, total: int | None = None) -> Iterator[T]:
    """The items, under a bar with the time left. An item is done when the next is asked for."""
    if not sys.stderr.isatty():
        yield from items
        return
    if total is None and isinstance(items, Sized):
        total = len(items)
    with _line(description, total) as (display, line):
        for item in items:
            yield item
            display.advance(line)


@contextmanager
def passing_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that shows a text in place of the last one."""
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    with _line("", None) as (display, line):
        yield lambda text: display.update(line, description=text)


@contextmanager
def _line(description: str, total: int | None) -> Iterator[tuple["Progress", "TaskID"]]:
    global _display
    with _lock:
        display = _display = _display or _new_display()
        line = display.add_task(description, total=total)
        display.start()
    try:
        yield display, line
    finally:
        with _lock:
            display.remove_task(line)
            if not display.tasks:
                display.stop()
                _display = None


def _new_display() -> "Progress":
    from rich import progress
    from rich.console import Console
    from rich.text import Text

    class Left(progress.TimeRemainingColumn):
        def render(self, task: progress.Task) -> Text:
            left = "" if task.time_remaining is None else f", {super().render(task).plain} left"
            return Text(f"{task.completed:,.0f} of {task.total:,.0f}{left}" if task.total else "")

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(20),
        Left(compact=True),
        console=Console(file=sys.stderr, force_jupyter=False),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        # Rich forgets what is older than half a minute, and one item can take longer than that.
        speed_estimate_period=3600,
    )
