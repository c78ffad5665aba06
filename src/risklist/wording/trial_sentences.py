"""What a trial or a campaign's own control arms have taught, in words."""

from collections.abc import Sequence

from risklist.wording.figures import count, estimated, percent, plain, proportion
from risklist.wording.goals import verbs
from risklist.wording.sentences import Row

# The share of people at which rankings are compared in a table.
TRIAL_TOP = 0.3
RANKINGS = {"effect": "By effect", "risk": "By risk", "random": "At random"}
UPDATES = ("Intervention", "Lists", "Assumed", "Measured", "95% interval", "Used")


def arm_finding(arm: Row) -> str:
    """`arm` is a row of trial_arms, with the trial's goal."""
    name, effect = plain(arm["arm"]), estimated(arm, "effect", 1000)
    said = (
        f"Given to everyone, {name} {verbs(arm['goal']).prevents} {effect.value} events per 1,000"
    )
    said += effect.aside
    if arm["effect_high"] < 0:
        said += ", which is harm"
    elif arm["effect_low"] <= 0:
        said += ", which may be no effect"
    if arm["varies_with"]:
        return f"{said}. Its odds ratio varies with {plain(arm['varies_with'])}."
    return (
        f"{said}. The trial cannot tell who responds to it: on held-out rows nothing made a "
        "clearly better list than one odds ratio for everyone."
    )


def risk_without_contact(control: Row) -> str:
    rate = proportion(control["events"] / control["people"], 3)
    return f"Risks are those without contact, as in the arm {plain(control['arm'])} ({rate})."


def reasons_are_of_risk(campaigns: Sequence[Row]) -> str:
    is_learnt = any(campaign["best_by_risk"] is not None for campaign in campaigns)
    return "Reasons explain a person's risk, and not their response to contact." * is_learnt


def top_gains(gains: Sequence[Row], arm: Row) -> list[Row]:
    """An arm's held-out effect in the top, by each ranking."""
    own = [g for g in gains if g["arm"] == arm["arm"] and float(g["top_fraction"]) == TRIAL_TOP]
    return sorted(own, key=lambda gain: list(RANKINGS).index(gain["ranking"]))


def what_it_does(budget: Row) -> str:
    """`budget` is a row of budgets."""
    says = verbs(budget["goal"])
    if budget["effect_basis"] == "assumed":
        return (
            f"{percent(budget['reach'])} are reached, {percent(budget['participation'])} of "
            f"those take part, and it {says.changes.format(percent(budget['efficacy'], 6))}."
        )
    each = estimated(budget, "events_prevented", 1000 / budget["contacted"])
    ground = (
        "the trial's held-out rows" if budget["effect_basis"] == "trial" else "its control arms"
    )
    return f"by {ground}, it {says.prevents} {each.value} events per 1,000 contacts{each.aside}."


def update_cells(update: Row) -> list[str]:
    """The cells under UPDATES."""
    cells = ["not yet", ""]
    if update["measured"] is not None:
        ends = (percent(update[f"measured_{end}"], 2) for end in ("low", "high"))
        cells = [percent(update["measured"], 2), " to ".join(ends)]
    assumed, used = (percent(update[name], 2) for name in ("assumed", "used"))
    return [update["intervention"], count(update["lists"]), assumed, *cells, used]


def updates_note(campaign: Row, updates: Sequence[Row]) -> str:
    said = f"Each effect is the {verbs(campaign['goal']).cut} in events among those contacted, "
    said += "with reach and participation inside."
    if stopped := [plain(row["intervention"]) for row in updates if row["used"] <= 0]:
        unless = ", unless a quota's least demands it" if campaign["quota_column"] else ""
        said += f" No one gets {' or '.join(stopped)}, which now looks useless or harmful{unless}."
    untried = [plain(row["intervention"]) for row in updates if not row["lists"]]
    if untried and len(untried) < len(updates):
        said += (
            f" No measured list has had {' or '.join(untried)}. The plan tries only what looks "
            "best: to test the rest, give the others a capacity."
        )
    return said


def contact_allowed_for(effects: Sequence[Row], lists: int, goal: str) -> str:
    """Each of `effects` has an intervention, its effect, and whether control arms measured it."""
    each = ", ".join(
        f"{round(100 * row['effect'])}% for {plain(row['intervention'])} "
        f"({'by its control arms' if row['is_measured'] else 'assumed'})"
        for row in effects
    )
    return (
        f"History overlaps {count(lists)} of this study's used lists. So that risks stay those "
        f"without contact, training allows for a {verbs(goal).cut} in events of {each}."
    )


def contact_unknown() -> str:
    return (
        "History has new labels for people whom this study's lists contacted. If they are from "
        "after the contact, the model will take its effect for the people's own. Record the lists' "
        "outcomes, or set data.time, so that training can allow for it."
    )


def contact_for_other_event(label: str) -> str:
    return (
        f"History has people whom this study contacted when its event was another ({plain(label)}, "
        "with the data.positive of that time). Training does not allow for that contact: if the "
        "labels are from after it, the model will take its effect for the people's own."
    )


def outcomes_of_other_event(campaign: str, label: str) -> str:
    return (
        f"Some lists of {plain(campaign)} were for another event, goal or horizon "
        f"({plain(label)}, as the study then had it), so their outcomes do not update its effects."
    )
