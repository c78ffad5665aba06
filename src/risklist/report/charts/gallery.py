"""Draws a page's charts as inline SVG and, on request, as PNG files."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.text import Text

from risklist.report.charts.axes import ABOVE

# In inches. At this width, text is 12 pixels high on a phone, and 14 in two columns on a desk.
WIDTH, HEIGHT = 4.7, 3.3
LEFT, RIGHT, BOTTOM, TOP = 0.85, 0.25, 0.58, 0.1
LINE, GAP = 0.185, 0.06
FONT_SIZE = 11.5


@dataclass
class Gallery:
    folder: Path | None
    charts: dict[str, Markup] = field(default_factory=dict)

    def draw(
        self,
        name: str,
        plot: Callable[..., object],
        *tables: Any,
        height: float = HEIGHT,
        **options: Any,
    ) -> None:
        with matplotlib.rc_context(), warnings.catch_warnings():
            # The browser supplies the fonts, and so the glyphs.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            # The page must not depend on the user's matplotlibrc.
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(
                {"font.size": FONT_SIZE, "svg.fonttype": "none", "svg.hashsalt": name}
            )
            figure = Figure((WIDTH, height))
            ax = figure.add_axes((0, 0, 1, 1))
            plot(*tables, ax=ax, **options)
            # Margins are fixed, so that charts line up; a layout pass would draw everything twice.
            left, headroom = LEFT, TOP
            if not ax.get_ylabel():
                labels = ax.get_yticklabels()
                left = 0.2 + max(map(_inches, labels))
                lines = 1 + max(label.get_text().count("\n") for label in labels)
                height = max(height, BOTTOM + TOP + len(labels) * (lines * LINE + GAP))
            if (legend := ax.get_legend()) and legend.get_gid() == ABOVE:
                headroom += legend.get_window_extent().height / figure.dpi
            height += headroom - TOP
            figure.set_size_inches(WIDTH, height)
            size = (WIDTH - left - RIGHT) / WIDTH, (height - BOTTOM - headroom) / height
            ax.set_position((left / WIDTH, BOTTOM / height, *size))
            self.charts[name] = _inline(figure)
            if self.folder:
                figure.savefig(self.folder / f"{name}.png", dpi=200, bbox_inches="tight")


def _inches(label: Text) -> float:
    """A label's width in matplotlib's font, which is wider than browsers' but lacks CJK glyphs."""
    lines = label.get_text().split("\n")
    wide = max(sum(east_asian_width(character) in "WF" for character in line) for line in lines)
    return label.get_window_extent(dpi=72).width / 72 + wide * 0.5 * FONT_SIZE / 72


def _inline(figure: Figure) -> Markup:
    """Matplotlib has escaped all text, so only its own tags match here."""
    text = StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    svg = text.getvalue()
    body = svg[svg.index(">", svg.index("<svg")) + 1 :]
    # Groups are numbered from 1 in every chart, and a page's ids must be unique.
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    width, height = figure.get_size_inches() * 72
    return Markup(f'<svg viewBox="0 0 {width:g} {height:g}">' + re.sub(r"\n\s*", "\n", body))
