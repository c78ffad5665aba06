"""What the results mean, in words. Each function takes rows of the results tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from risklist.wording.figures import (
    count,
    estimate,
    figure,
    money,
    nearest,
    people,
    percent,
    rough_money,
)
from risklist.wording.goals import verbs

Row = Mapping[str, Any]

BOUNDS = {
    "budget": "the budget",
    "contacts": "the number of contacts",
    "recall": "the recall target",
    "value": "break-even",
    "capacity": "the interventions' capacity",
    "quotas": "the quotas",
    "eligible": "the number of eligible people",
    "effect": "the number of people whom contact would help",
}
# By a campaign's effect_basis.
PROVISOS = {
    "assumed": "if the assumed effects hold",
    "control_arms": "at the effects that its control arms have updated",
    "trial": "if people respond as they did in the trial",
    "mixed": "if the assumed and measured effects hold",
}
STRATA_TERMS = (
    "Precision is the share of a row's people who had the event, and recall is their share of all "
    "events. Lift is their rate over everyone's."
)
METRICS = {
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "log_loss": "Log-loss",
    "brier_score": "Brier score",
    "observed_expected": "Observed/expected",
    "calibration_slope": "Calibration slope",
}
REASONS = {
    "gone": "no longer at risk",
    "had_event": "who have already had the event",
    "ineligible": "not eligible",
    "excluded": "on an exclusion list",
    "erased": "whose records were erased",
    "refused": "who refused further contact",
    "wrong_details": "with wrong details",
    "cooldown": "in cool-down",
    "other_campaign": "on an earlier campaign's list",
    "same_person": "extra rows of people who have several, as no one is listed twice",
}


def listing(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def is_noise(row: Row) -> bool:
    return bool(row["lift_difference_low"] <= 0 <= row["lift_difference_high"])


def comparison(row: Row) -> str:
    """Say whether two models differ, from the interval on the first's lift less the second's."""
    first, second = row["model"], row["other"]
    low, high = row["lift_difference_low"], row["lift_difference_high"]
    where = f"In the top {percent(row['top_fraction'])}"
    if is_noise(row):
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


def contests(
    comparisons: Iterable[Row], top: float, names: Mapping[str, str] | None = None
) -> list[dict[str, Any]]:
    """Each pair of models with its differences in lift, and the verdict nearest to `top`.

    `names` is for rows that hold the models' ids.
    """
    pairs: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in sorted(map(dict, comparisons), key=lambda row: row["top_fraction"]):
        if names:
            row |= {"model": names[row["model_id"]], "other": names[row["other_model_id"]]}
        pairs.setdefault((row["model"], row["other"]), []).append(row)
    return [
        {"model": model, "other": other, "rows": rows, "verdict": comparison(nearest(rows, top))}
        | {"answer": "Too early to tell" if is_noise(nearest(rows, top)) else "Yes"}
        for (model, other), rows in pairs.items()
    ]


def labelled_rows(*, cases: int, controls: int, rate: float, weighted: bool) -> str:
    stand_for = f"weighted to {people(cases / rate)} and " if weighted else ""
    return f"{cases:,} cases and {controls:,} controls, {stand_for}a rate of {percent(rate)}."


def net_value(campaign: Row) -> str:
    if campaign["net_value"] is None or campaign.get("refuted_by"):
        return ""
    each, sign = f"each event {verbs(campaign['goal']).prevented}", campaign.get("currency", "")
    if column := campaign.get("value_column"):
        return (
            f"Net value: about {rough_money(campaign['net_value'], sign, 3)}, with {each} worth "
            f"the person's {column}. Random contact would give about "
            f"{rough_money(campaign['net_value_at_random'], sign, 3)}."
        )
    worth = f"at an assumed {money(campaign['value'], sign)} for {each}"
    return f"Net value: about {rough_money(campaign['net_value'], sign)}, {worth}."


def left_out(exclusions: Iterable[Row], goal: str = "prevent") -> str:
    """Say who could not be listed, if anyone."""
    words = REASONS | ({"gone": "who can no longer have the event"} if goal == "cause" else {})
    reasons = [
        f"{count(row['people'])} {words[row['reason']]}"
        + (f", counting the lists of {row['other_studies']}" if row["other_studies"] else "")
        for row in exclusions
        if row["people"]
    ]
    return f"Left out: {'; '.join(reasons)}." if reasons else ""


def no_contact(campaign: Row) -> str:
    why = f"{BOUNDS[campaign['bound']]} allows no contact"
    if not campaign["eligible"]:
        why = "no one is eligible"
    elif campaign["bound"] == "value" and campaign.get("value_column"):
        why = f"at the values in {campaign['value_column']}, no contact pays for itself"
    elif campaign["bound"] == "effect":
        why = "by what has been measured, contact would help no one"
    elif campaign["bound"] == "quotas":
        why = "the quotas allow no contact"
    elif campaign["bound"] == "value":
        each = f"each event {verbs(campaign['goal']).prevented}"
        value = money(campaign["value"], campaign.get("currency", ""))
        worth = f"an assumed value of {value} for {each}"
        why = f"at {worth}, no contact pays for itself"
    return f"Contact no one: {why}."


def control_arm(campaign: Row) -> str:
    """Say how small an effect a campaign's control arm could detect."""
    held_back = f"The plan holds back another {people(campaign['controls'])}, as a control arm."
    if not campaign["expected_events"] or campaign["detectable_drop"] is None:
        return held_back
    rate = campaign["expected_events"] / campaign["contacted"]
    detectable = campaign["detectable_drop"] / rate
    assumed = campaign["events_prevented"] / campaign["expected_events"]
    cut = verbs(campaign["goal"]).cut
    reach = f"could detect a {cut} in events of {percent(detectable, 2)} or more"
    is_possible = campaign["detectable_drop"] < (1 - rate if campaign["goal"] == "cause" else rate)
    sentence = (
        f"{held_back} This list alone "
        f"{reach if is_possible else 'is too small to detect any effect'}; the plan assumes "
        f"{percent(assumed, 2)} {verbs(campaign['goal']).fewer} events among those listed."
    )
    return sentence + (" Pool several lists before judging." if detectable > assumed else "")
