"""Figures and verdicts as people read them. Nothing is rounded anywhere else."""

import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

ABSENT = "n/a"
BOUNDS = {
    "budget": "the budget",
    "contacts": "the number of contacts",
    "recall": "the recall target",
    "value": "break-even",
    "capacity": "the interventions' capacity",
    "eligible": "the number of eligible people",
}
METRICS = {
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "log_loss": "Log-loss",
    "brier_score": "Brier score",
    "observed_expected": "Observed/expected",
    "calibration_slope": "Calibration slope",
}
REASONS = {
    "ineligible": "not eligible",
    "excluded": "on an exclusion list",
    "cooldown": "in cool-down",
    "other_campaign": "on an earlier campaign's list",
}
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


def money(amount: float | Decimal | None) -> str:
    if amount is None or math.isnan(amount):
        return ABSENT
    return f"{amount:,.2f}".removesuffix(".00")


def price(amount: Decimal) -> str:
    """A unit cost as it was given, which may be a fraction of a cent."""
    return money(amount) if amount == round(amount, 2) else f"{amount.normalize():,f}"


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
    texts = [f"{round(own, places) + 0:,.{max(places, 0)}f}" for own in (value, low, high)]
    return Estimate(texts[0], f"{texts[1]} to {texts[2]}")


def estimated(row: Mapping[str, Any], column: str, scale: float = 1) -> Estimate:
    """A column with the interval that its `_low` and `_high` columns hold."""
    figures = (row[column + end] for end in ("", "_low", "_high"))
    return estimate(*(None if own is None else own * scale for own in figures))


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


def comparison(first: str, second: str, *, top: float | Decimal, low: float, high: float) -> str:
    """Say whether two models differ, from the interval on the first's lift less the second's."""
    where = f"In the top {percent(top, 6)}"
    if low <= 0 <= high:
        verdict = f"{where}, the difference between {first} and {second} may be noise"
        gap = estimate((low + high) / 2, low, high).interval
        return f"{verdict}: their lifts differ by {gap} (95% interval)." if gap else f"{verdict}."
    better, worse = (first, second) if low > 0 else (second, first)
    low, high = sorted((abs(low), abs(high)))
    # One digit of a narrow lead, which must not round to no lead at all.
    gap = f"{figure(low, 1 if low < high / 10 else 2)} to {figure(high, 2)}"
    return (
        f"{where}, {better} finds more events than {worse}: "
        f"its lift is higher by {gap} (95% interval)."
    )


def left_out(exclusions: Iterable[Mapping[str, Any]]) -> str:
    """Say who could not be listed, if anyone."""
    reasons = [
        f"{count(row['people'])} {REASONS[row['reason']]}" for row in exclusions if row["people"]
    ]
    return f"Left out: {'; '.join(reasons)}." if reasons else ""


def why_no_one(campaign: Mapping[str, Any]) -> str:
    if not campaign["eligible"]:
        return "no one is eligible"
    if campaign["bound"] == "value":
        worth = f"an assumed value of {money(campaign['value'])} for each event prevented"
        return f"at {worth}, no contact pays for itself"
    return f"{BOUNDS[campaign['bound']]} allows no contact"


def control_arm(campaign: Mapping[str, Any]) -> str:
    """Say how small an effect a campaign's control arm could detect."""
    held_back = f"The control arm holds back another {people(campaign['controls'])}."
    if not campaign["expected_events"] or campaign["detectable_drop"] is None:
        return held_back
    rate = campaign["expected_events"] / campaign["contacted"]
    detectable = campaign["detectable_drop"] / rate
    assumed = campaign["events_prevented"] / campaign["expected_events"]
    reach = f"could detect a cut in events of {percent(detectable, 2)} or more"
    sentence = (
        f"{held_back} This list alone "
        f"{reach if detectable < 1 else 'is too small to detect any effect'}; the plan assumes "
        f"{percent(assumed, 2)}."
    )
    return sentence + (" Pool several lists before judging." if detectable > assumed else "")


def effect_verdict(*, low: float, high: float, assumed: float) -> str:
    """Read the interval on the drop in the event rate against the drop that the plan assumed."""
    if high < 0:
        return "The contact arm had more events than the control arm."
    if low > 0:
        place = "below" if high < assumed else "above" if low > assumed else "in line with"
        return f"Contact prevented events, at a rate {place} what the plan assumed."
    if high < assumed:
        return "No effect shows, and one as large as the plan assumed is ruled out."
    return "Too few people to tell: no effect and the assumed effect both fit these outcomes."
