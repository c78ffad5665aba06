"""Prints tables and sentences. Users' text is never read as markup or as terminal codes."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

SHOWN_STRATA = {Decimal(top) for top in "0.001 0.005 0.01 0.02 0.03 0.05 0.1 0.2 0.5 1".split()}


def shown(strata: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """All of a short list of strata, and the round ones of a long list."""
    usual = [row for row in strata if Decimal(str(row["top_fraction"])) in SHOWN_STRATA]
    return strata if len(strata) <= 20 or len(usual) < 4 else usual


def _plain(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def heading(text: str) -> None:
    Console().print(Text(f"\n{_plain(text)}", "bold"), soft_wrap=True)


def say(text: str) -> None:
    # Left whole in a pipe, where a sentence may be searched for.
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    print(textwrap.fill(_plain(text), width))


def table(header: Sequence[str], lines: Iterable[Sequence[str]], *, text_columns: int = 1) -> None:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, title in enumerate(header):
        grid.add_column(Text(_plain(title)), justify="left" if place < text_columns else "right")
    for line in lines:
        grid.add_row(*(Text(_plain(cell)) for cell in line))
    # Never squeezed to the terminal's width: a figure that is cut short is a wrong figure.
    Console(width=1_000).print(grid)
