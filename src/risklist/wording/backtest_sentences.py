"""What a backtest found, in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from risklist.wording.figures import count, events, percent, proportion, tally

Row = Mapping[str, Any]


def backtest_header(others: Iterable[str]) -> list[str]:
    return ["Day", "People", "Events", "Listed", "Expected", "Found", *others]


def backtest_line(row: Row) -> list[str]:
    """A day's row, a month's or, with no as_of, the total."""
    counts = (count(row[name]) for name in ("people", "events", "listed"))
    found = map(tally, (row["expected"], row["found"], *row["others"]))
    when = f"{row['as_of']:%B %Y}" if row.get("is_month") else row.get("as_of", "Total")
    return [str(when), *counts, *found]


def backtest_sentences(total: Row, days: int, gains: Sequence[Row]) -> list[str]:
    """What the model's lists found, then each comparison, then whether the risks were right."""
    found, lists = total["found"], "list" if days == 1 else f"{days} lists"
    share = f" ({proportion(found / total['events'])})" if total["events"] else ""
    return [
        f"The model's {lists} held {tally(found)} of the {events(total['events'])}{share}, in "
        f"{percent(total['listed'] / total['people'], 2)} of the people.",
        *(_gain(gain, other) for gain, other in zip(gains, total["others"], strict=True)),
        _calibration(total["expected"], found),
    ]


def _gain(gain: Row, other_found: float) -> str:
    other = "Random choice" if gain["ranking"] == "random" else f"The rule {gain['ranking']}"
    opening = f"{other} would have found {tally(other_found)}"
    size, low, high = (gain[name] for name in ("gain", "gain_low", "gain_high"))
    if low == high == 0:
        return f"{opening}: its lists are the model's."
    if low > 0:
        return f"{opening}: the model found {_more(size, 'more', low, high)}."
    if high < 0:
        return f"{opening}: the model found {_more(-size, 'fewer', -high, -low)}."
    return (
        f"{opening}. The difference may be noise: the model's gain lies between {round(low):,} "
        f"and {round(high):,} (95% interval)."
    )


def _more(size: float, direction: str, low: float, high: float) -> str:
    return f"{tally(size)} {direction} (95% interval {tally(low)} to {tally(high)})"


def _calibration(expected: float, found: float) -> str:
    opening = f"The model expected {events(expected)} on its lists"
    # Within two standard deviations of a count, or within a tenth.
    if abs(found - expected) <= max(2 * expected**0.5, 0.1 * expected):
        return f"{opening}, close to what was found."
    error = "high" if expected > found else "low"
    return f"{opening} and {tally(found)} came, so its risks there were too {error}."
