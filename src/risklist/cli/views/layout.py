"""Prints tables and sentences. Users' text is never read as markup or as terminal codes."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from risklist.wording import plain
from risklist.wording.arguments import as_called


def heading(text: str) -> None:
    _console().print(Text(f"\n{plain(text)}", "bold"), soft_wrap=True)


def say(text: str, *, question: str = "") -> None:
    """A `question` comes first, in bold. Nothing is printed if it has no answer."""
    # Left whole in a pipe, where a sentence may be searched for.
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    if text:
        whole = plain(as_called(f"{question} {text}".strip()))
        line = Text(textwrap.fill(whole, width, break_long_words=False, break_on_hyphens=False))
        line.stylize("bold", 0, len(question))
        _console().print(line, soft_wrap=True)


def command(purpose: str, typed: str) -> None:
    """On one line, however long, so that it can be copied."""
    print(f"{plain(purpose)}:  {as_called(f'`{plain(typed)}`').strip('`')}")


def table(
    header: Sequence[str],
    lines: Iterable[Sequence[str]],
    *,
    text_columns: int = 1,
    title_width: int = 1_000,
) -> None:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, title in enumerate(header):
        folded = textwrap.fill(plain(title), title_width, break_long_words=False)
        grid.add_column(Text(folded), justify="left" if place < text_columns else "right")
    for line in lines:
        grid.add_row(*(Text(plain(cell)) for cell in line))
    # Never squeezed to the terminal's width: a figure that is cut short is a wrong figure.
    _console(width=1_000).print(grid)


def _console(width: int | None = None) -> Console:
    """Writes to standard output in Jupyter too, where rich would display each piece apart."""
    return Console(width=width, force_jupyter=False)
