"""Figures and verdicts as people read them. Nothing is rounded anywhere else."""

import math
import re
from collections.abc import Mapping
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
SHOWN_STRATA = {Decimal(per_mille) / 1000 for per_mille in (1, 5, 10, 20, 30, 50, 100, 200, 500, 1000)}


class Estimate(NamedTuple):
    value: str
    interval: str


def plain(text: str) -> str:
    """Users' text without the control characters that terminals and charts would act on."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def shown(strata: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """All of a short list of strata, and the round ones of a long list."""
    usual = [row for row in strata if Decimal(str(row["top_fraction"])) in SHOWN_STRATA]
    return strata if len(strata) <= 20 or len(usual) < 4 else usual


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
        return Estimate(figure(value), ABSENT)
    if low is None or high is None or not 0 < high - low < math.inf:
        return Estimate(rough(value), span(low, high))
    margin = (high - low) / 2
    magnitude = math.floor(math.log10(max(abs(value), margin)))
    places = min(max(-math.floor(math.log10(margin)), 1 - magnitude), 3 - magnitude)
    # Adding 0 turns -0.0 into 0.0.
    texts = [f"{round(own, places) + 0:,.{max(places, 0)}f}" for own in (value, low, high)]
    return Estimate(texts[0], f"{texts[1]} to {texts[2]}")


def proportion(value: float | Decimal | None) -> str:
    """An estimated share in two digits, or in enough more to keep it from reading as 100%."""
    if value is None or not 0.99 < value < 1:
        return percent(value, 2)
    return percent(value, 4 if value > 0.999 else 3)


def tally(value: float | None) -> str:
    """A count of events, which weights, shared ties or summed risks can make fractional."""
    if value is None or math.isnan(value):
        return ABSENT
    return count(value) if abs(value - round(value)) < 1e-6 else figure(value, 2)


def people(number: float) -> str:
    return "1 person" if round(number) == 1 else f"{count(number)} people"


def comparison(first: str, second: str, *, top: float | Decimal, low: float, high: float) -> str:
    """Say whether two models differ, from the interval on the first's lift less the second's."""
    where = f"in the top {percent(top, 6)}"
    if low <= 0 <= high:
        verdict = f"The difference between {first} and {second} {where} is noise"
    else:
        better, worse = (first, second) if low > 0 else (second, first)
        verdict = f"{better} really finds more events than {worse} {where}"
        low, high = sorted((abs(low), abs(high)))
    return f"{verdict} (95% interval on the difference in lift: {span(low, high)})."


def control_arm(campaign: Mapping[str, Any]) -> str:
    """Say how small an effect a campaign's control arm could detect."""
    held_out = f"{count(campaign['controls'])} more people are held out as controls."
    if not campaign["expected_events"] or campaign["detectable_drop"] is None:
        return held_out
    rate = campaign["expected_events"] / campaign["contacted"]
    detectable = campaign["detectable_drop"] / rate
    assumed = campaign["events_prevented"] / campaign["expected_events"]
    reach = f"could detect a cut in events of {percent(detectable, 2)} or more"
    sentence = (
        f"{held_out} This list alone "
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
