"""Figures and verdicts as people read them. Nothing is rounded anywhere else."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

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


def span(low: float | None, high: float | None, digits: int = 2) -> str:
    if low is None or high is None or math.isnan(low):
        return ABSENT
    return f"{figure(low, digits)} to {figure(high, digits)}"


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
    rate = campaign["expected_events"] / campaign["contacted"]
    detectable = campaign["detectable_drop"] / rate
    assumed = campaign["events_prevented"] / campaign["expected_events"]
    reach = f"could detect a cut in events of {percent(detectable, 2)} or more"
    sentence = (
        f"{count(campaign['controls'])} more people are held out as controls. This list alone "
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
