"""The look that every chart shares: colours, scales, labels and legends."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Literal
from unicodedata import east_asian_width

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.legend import Legend
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from risklist.wording import percent, plain

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes serve in grey print.
BLUE, RED, GREEN = "#0072b2", "#d55e00", "#009e73"
COLOURS = (BLUE, RED, GREEN, "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)), (0, (2, 1)), (0, (8, 2)))
INK, GREY, FAINT = "#1c2530", "#5d6875", "#e6e9ed"
RANDOM: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": (0, (4, 3))}
PERFECT: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": (0, (1, 2))}

# Hollow and larger than a dot, so that both show where they fall together.
ASSUMED: dict[str, Any] = {
    "marker": "D",
    "ls": "",
    "color": RED,
    "mfc": "none",
    "ms": 9,
    "mew": 1.4,
}

KEYS = ("study", "campaign", "model", "basis", "model_id", "run_id")
LABEL_WIDTH, MOST_LINES = 22, 4
# Marks a legend that needs room above its chart.
ABOVE = "above"

Corner = Literal["upper left", "upper right", "lower left", "lower right"]


@dataclass(frozen=True)
class Line:
    """The rows of one study, model, basis and campaign, and how to draw them."""

    label: str
    rows: pd.DataFrame
    colour: str
    dashes: Any

    def draw(self, ax: Axes, x: Any, y: Any, **style: Any) -> None:
        ax.plot(x, y, color=self.colour, linestyle=self.dashes, lw=1.8, label=self.label, **style)

    def shade(self, ax: Axes, x: Any, low: Any, high: Any, **style: Any) -> None:
        ax.fill_between(x, low, high, color=self.colour, alpha=0.16, linewidth=0, **style)


def lines(
    table: pd.DataFrame, needed: Sequence[str], optional: Sequence[str] = (), *, label: str
) -> list[Line]:
    """Split a table by the keys that vary in it, each part sorted by the first needed column."""
    require(table, needed)
    numbers = table.reindex(columns=[*needed, *optional]).astype(float).reset_index(drop=True)
    keys = _telling_keys(table)
    parts = [(label, numbers)]
    if keys:
        names = [", ".join(map(str, row)) for row in table[keys].itertuples(index=False)]
        parts = [(str(name), rows) for name, rows in numbers.groupby(pd.Series(names), sort=False)]
    return [
        Line(name, rows.sort_values(needed[0]), colour, dashes)
        for (name, rows), colour, dashes in zip(parts, cycle(COLOURS), cycle(DASHES), strict=False)
    ]


def _telling_keys(table: pd.DataFrame) -> list[str]:
    """The keys that tell rows apart, without those that the earlier ones imply."""
    keys: list[str] = []
    parts = 1
    for key in KEYS:
        if key in table and (finer := len(table[[*keys, key]].drop_duplicates())) > parts:
            keys, parts = [*keys, key], finer
    return keys


def require(table: pd.DataFrame, columns: Sequence[str]) -> None:
    if absent := [column for column in columns if column not in table]:
        raise ValueError(f"The table lacks {', '.join(absent)}; expected {', '.join(columns)}.")
    if table.empty:
        raise ValueError("The table has no rows to draw.")


def require_one(table: pd.DataFrame) -> None:
    """For charts that have room for one model or one campaign."""
    if keys := _telling_keys(table):
        raise ValueError(f"The table holds more than one {keys[0]}. Pass the rows of one.")


def prepared(ax: Axes | None, *, x: str, y: str = "") -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(GREY)
    ax.tick_params(length=0, pad=4, labelcolor=GREY)
    ax.tick_params("x", pad=6)
    ax.grid(color=FAINT, linewidth=0.7)
    ax.set_axisbelow(True)
    ax.set_xlabel(x, color=INK)
    ax.set_ylabel(y, color=INK)
    return ax


def wrapped(text: str, width: int = LABEL_WIDTH) -> str:
    """A long name on several lines. Past MOST_LINES its middle goes: names differ at their ends."""
    text = plain(text)
    if any(east_asian_width(character) in "WF" for character in text):
        width //= 2
    lines = [""]
    for word in re.findall(rf"[^ _]{{0,{width - 1}}}[ _]|[^ _]{{1,{width}}}", text):
        if len((lines[-1] + word).rstrip()) > width:
            lines.append("")
        lines[-1] += word
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = [f"…{text[1 - width :]}"]
    return "\n".join(line.strip() for line in lines)


def _labelled(ax: Axes) -> list[Any]:
    """Collected here because matplotlib hides a label that starts with an underscore."""
    artists: list[Any] = [*ax.lines, *ax.containers]
    unnamed = ("_child", "_container", "_nolegend")
    return [artist for artist in artists if not str(artist.get_label()).startswith(unnamed)]


def legend(ax: Axes, corner: Corner, **style: Any) -> Legend:
    labelled = _labelled(ax)
    box = ax.legend(
        labelled,
        ["label"] * len(labelled),
        loc=corner,
        labelcolor=INK,
        edgecolor="none",
        framealpha=0.85,
        labelspacing=0.25,
        borderaxespad=0.2,
        **style,
    )
    for text, artist in zip(box.get_texts(), labelled, strict=True):
        text.set(text=wrapped(str(artist.get_label()), 30), parse_math=False)
    return box


def legend_above(ax: Axes) -> None:
    """Out of the chart, where it hides nothing and its markers cannot be taken for data."""
    lengths = [len(str(artist.get_label())) for artist in _labelled(ax)]
    columns = 3 if max(lengths) <= 9 and len(lengths) != 4 else 2 if max(lengths) <= 19 else 1
    room = {"columnspacing": 1, "handlelength": 1.5, "handletextpad": 0.5, "borderpad": 0.2}
    legend(ax, "lower right", ncols=columns, bbox_to_anchor=(1, 1), **room).set_gid(ABOVE)


def name_rows(ax: Axes, names: Iterable[str]) -> None:
    """Label horizontal bars, from the top down."""
    labels = [wrapped(name) for name in names]
    ax.set_yticks(range(len(labels)), labels, parse_math=False, color=INK)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.grid(False, axis="y")


def as_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: percent(round(share, 12), 6)))


def as_number(axis: Axis, unit: str = "") -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _compact(round(value, 12)) + unit))


def _compact(value: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:.10f}".rstrip("0").rstrip(".").replace("-", "−") if value else "0"


def log_percent(ax: Axes, which: Literal["x", "y"], *, low: float, high: float) -> None:
    """A log scale gives small shares as much room as large ones."""
    ax.set(**{f"{which}scale": "log", f"{which}lim": (low, high)})
    powers = range(math.floor(math.log10(low)), 1)
    for steps in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [step * 10.0**power for power in powers for step in steps]
        ticks = [tick for tick in ticks if low * 0.999 <= tick <= high * 1.001]
        if len(ticks) <= 7:
            break
    axis = ax.xaxis if which == "x" else ax.yaxis
    as_percent(axis)
    if len(ticks) > 1:
        axis.set_major_locator(FixedLocator(ticks))
    axis.set_minor_locator(NullLocator())
