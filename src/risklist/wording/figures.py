"""Figures as people read them. Nothing is rounded anywhere else."""

import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

ABSENT = "n/a"
SHOWN_STRATA = {
    Decimal(per_mille) / 1000 for per_mille in (1, 5, 10, 20, 30, 50, 100, 200, 500, 1000)
}
# The stratum that is quoted when no campaign picks one.
HEADLINE_TOP = 0.03
# A share below this is written as a bound, not as a row of zeros.
SMALLEST_SHARE = 1e-6


class Estimate(NamedTuple):
    value: str
    interval: str  # Empty if there is none, or if it has no width.

    @property
    def note(self) -> str:
        return self.interval and f"95% interval {self.interval}"

    @property
    def aside(self) -> str:
        """The interval in brackets, to follow the figure in a sentence."""
        return self.interval and f" ({self.note})"


def plain(text: str) -> str:
    """Users' text without the characters that steer a terminal or reverse what follows."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text)


def shown(strata: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """All of a short list of strata, and the round ones of a long list."""
    usual = [row for row in strata if Decimal(str(row["top_fraction"])) in SHOWN_STRATA]
    return strata if len(strata) <= 20 or len(usual) < 4 else usual


def nearest(strata: Iterable[dict[str, Any]], top: float) -> dict[str, Any]:
    return min(strata, key=lambda row: abs(float(row["top_fraction"]) - top))


def figure(value: float | Decimal | None, digits: int = 3) -> str:
    """Write a number to `digits` significant digits, but never round off whole units."""
    if value is None or math.isnan(value):
        return ABSENT
    if value == 0 or math.isinf(value):
        return f"{float(value):g}"
    magnitude = math.floor(math.log10(abs(float(f"{float(value):.{digits}g}"))))
    return f"{float(value):,.{max(0, digits - 1 - magnitude)}f}"


def count(value: float | None) -> str:
    return ABSENT if value is None or math.isnan(value) else f"{value:,.0f}"


def percent(share: float | Decimal | None, digits: int = 3) -> str:
    if share is None or math.isnan(share):
        return ABSENT
    text = figure(float(share) * 100, digits)
    return f"{text.rstrip('0').rstrip('.') if '.' in text else text}%"


def in_currency(amount: str, currency: str) -> str:
    """A sign goes before a written amount, as in $5, and letters after it, as in 5 kr."""
    if not currency or amount == ABSENT:
        return amount
    if currency[-1].isalpha() or currency.endswith("."):
        return f"{amount} {plain(currency)}"
    return "-" * amount.startswith("-") + plain(currency) + amount.removeprefix("-")


def money(amount: float | Decimal | None, currency: str = "") -> str:
    if amount is None or math.isnan(amount):
        return ABSENT
    return in_currency(f"{amount:,.2f}".removesuffix(".00"), currency)


def price(amount: Decimal, currency: str = "") -> str:
    """A unit cost as it was given, which may be a fraction of a cent."""
    written = money(amount) if amount == round(amount, 2) else f"{amount.normalize():,f}"
    return in_currency(written, currency)


def rough_money(amount: float | Decimal | None, currency: str = "", digits: int = 2) -> str:
    if amount is not None and 0.1 <= abs(float(amount)) < 10 ** (digits - 1):
        return money(amount, currency)  # No one writes $1.3.
    return in_currency(rough(amount, digits), currency)


def span(low: float | None, high: float | None, digits: int = 2) -> str:
    if low is None or high is None or math.isnan(low):
        return ABSENT
    return f"{figure(low, digits)} to {figure(high, digits)}"


def rough(value: float | Decimal | None, digits: int = 2) -> str:
    """Write an estimate to `digits` significant digits, even if that rounds off whole units."""
    return ABSENT if value is None else figure(float(f"{float(value):.{digits}g}"), digits)


def estimate(value: float | None, low: float | None, high: float | None) -> Estimate:
    """Write a figure and its interval to the first digit that is in doubt, in 2 to 4 digits."""
    if value is None or not math.isfinite(value):
        return Estimate(figure(value), "")
    # Sums of weights leave rounding error where the width is 0, as for the lift of everyone.
    if low is None or high is None or not 1e-9 * abs(value) < high - low < math.inf:
        return Estimate(rough(value), "")
    margin = (high - low) / 2
    magnitude = math.floor(math.log10(max(abs(value), margin)))
    places = min(max(-math.floor(math.log10(margin)), 1 - magnitude), 3 - magnitude)
    # Adding 0 turns -0.0 into 0.0.
    texts = [f"{round(number, places) + 0:,.{max(places, 0)}f}" for number in (value, low, high)]
    return Estimate(texts[0], f"{texts[1]} to {texts[2]}")


def estimated(row: Mapping[str, Any], column: str, scale: float = 1) -> Estimate:
    """A column with the interval that its `_low` and `_high` columns hold."""
    figures = (row[column + end] for end in ("", "_low", "_high"))
    return estimate(*(None if number is None else number * scale for number in figures))


def proportion(value: float | Decimal | None, digits: int = 2) -> str:
    """An estimated share, which reads as 0% or 100% only if it is."""
    if value is None or math.isnan(value):
        return ABSENT
    rest = round(1 - float(value), 12)
    if 0 < value < SMALLEST_SHARE:
        return f"<{percent(SMALLEST_SHARE)}"
    if 0 < rest < SMALLEST_SHARE:
        return f">{percent(1 - SMALLEST_SHARE, 6)}"
    if 0 < rest < 0.01:
        digits = -math.floor(math.log10(rest))
    return f"{figure(float(value) * 100, digits)}%"


def tally(value: float | None) -> str:
    """A count of events, which weights, shared ties or summed risks can make fractional."""
    if value is None or math.isnan(value):
        return ABSENT
    return count(value) if abs(value - round(value)) < 1e-6 else figure(value, 2)


def people(number: float) -> str:
    return "1 person" if round(number) == 1 else f"{count(number)} people"


def events(number: float) -> str:
    return "1 event" if tally(number) == "1" else f"{tally(number)} events"
