"""What a trial or a campaign's own control arms have taught, in words."""

from collections.abc import Sequence

from risklist.wording.figures import (
    count,
    estimate,
    estimated,
    people,
    percent,
    plain,
    proportion,
    rough,
)
from risklist.wording.goals import event_words, verbs
from risklist.wording.sentences import Row, listing

# The share of people at which rankings are compared in a table.
TRIAL_TOP = 0.3
RANKINGS = {"effect": "Most helped first", "risk": "Likeliest first", "random": "At random"}
UPDATES = ("Intervention", "Lists", "Assumed", "Measured", "95% interval", "Used")


def trial_answer(arms: Sequence[Row]) -> str:
    """Answers "Does contact work?". `arms` are all but the control arm."""
    best = max(arms, key=lambda arm: arm["effect"])
    if working := [plain(arm["arm"]) for arm in arms if arm["effect_low"] > 0]:
        best = max((arm for arm in arms if arm["effect_low"] > 0), key=lambda arm: arm["effect"])
        named = f" {listing(working)} each work." * (len(working) > 1)
        return f"Yes.{named} {_given_to_everyone(best)}"
    if all(arm["effect_high"] <= 0 for arm in arms):
        return f"No, not for people on the whole. {_given_to_everyone(best)}"
    return f"Too early to tell for people on the whole. {_given_to_everyone(best)}"


def _given_to_everyone(arm: Row) -> str:
    says, named, effect = verbs(arm["goal"]), event_words(arm), estimated(arm, "effect", 1000)
    opening = f"Given to everyone, {plain(arm['arm'])}"
    if arm["effect"] < 0:
        ends = estimate(*(-1000 * arm[f"effect{end}"] for end in ("", "_high", "_low")))
        more = "fewer" if arm["goal"] == "cause" else "more"
        verdict = "which is harm" if arm["effect_high"] < 0 else "which may be no effect"
        return (
            f"{opening} would lead to about {ends.value} {more} {named.full} per 1,000 people"
            f"{ends.aside}, {verdict}."
        )
    doubt = ", which may be no effect" if arm["effect_low"] <= 0 else ""
    brings = says.brings.format(effect.value, named.full)
    return f"{opening} would {brings} per 1,000 people{effect.aside}{doubt}."


def arm_finding(arm: Row) -> str:
    """`arm` is one of `Summary.trial_arms`."""
    said, risk = _given_to_everyone(arm), verbs(arm["goal"]).risk
    if arm["works_best_where"]:
        return f"{said} It works best where {plain(arm['works_best_where'])}."
    if arm["shape"] == "risk":
        return f"{said} How well it works depends on a person's {risk} without contact."
    if arm["varies_with"]:
        return f"{said} How well it works depends on {plain(arm['varies_with'])}."
    return (
        f"{said} The trial cannot tell who responds best to it, so it is taken to change "
        "everyone's odds alike."
    )


def risk_without_contact(control: Row) -> str:
    rate = proportion(control["events"] / control["people"], 3)
    named = event_words(control).full
    return f"With no contact (the group {plain(control['arm'])}), {rate} of people had {named}."


def reasons_are_of_risk(campaigns: Sequence[Row]) -> str:
    if all(campaign["best_by_risk"] is None for campaign in campaigns):
        return ""
    risk = verbs(campaigns[0]["goal"]).risk
    return (
        f"These reasons explain a person's {risk} without contact. People are listed for something "
        "else: the difference that contact should make to them."
    )


def who_gets_what(campaign: Row) -> list[str]:
    """A sentence or two for each intervention, if the campaign rests on a trial."""
    if campaign["best_by_risk"] is None or not campaign["contacted"]:
        return []
    budgets = sorted(campaign["budgets"], key=lambda row: -row["contacted"])
    return [(_who_gets if row["contacted"] else _why_unused)(row, campaign) for row in budgets]


def _who_gets(budget: Row, campaign: Row) -> str:
    own = [row for row in campaign["recipients"] if row["intervention"] == budget["intervention"]]
    traits = []
    for row in sorted(own, key=lambda row: row["position"]):
        how = "only" if row["share"] == 1 else "mostly" if row["share"] > 0.5 else "often"
        notes = [f"{proportion(row['share'])} of them"] * (row["share"] < 1)
        if row["others"] == "everyone":
            notes.append(f"true of about {row['share_of_others']:.0%} of everyone")
        aside = f" ({'; '.join(notes)})" * bool(notes)
        traits.append(f"{how} those whose {plain(row['text'])}{aside}")
    said = f"{plain(budget['intervention'])} goes to {people(budget['contacted'])}"
    return f"{said}: {', and '.join(traits)}." if traits else f"{said}."


def _why_unused(budget: Row, campaign: Row) -> str:
    opening, alone = (
        f"No one gets {plain(budget['intervention'])}",
        budget["events_prevented_alone"],
    )
    if alone is None:
        return f"{opening}: it adds nothing to the plan within the campaign's limits."
    if alone <= 0:
        paying = " enough to pay for itself" if campaign["net_value"] is not None else ""
        return f"{opening}: nothing shows that it would help{paying} within the campaign's limits."
    if campaign["net_value"] is not None:
        return f"{opening}: after its cost, a list with it would be worth less than this one."
    gain = verbs(campaign["goal"]).brings.format(
        beside_the_plan(alone, campaign), event_words(campaign).short
    )
    plan = estimated(campaign, "events_prevented").value
    return f"{opening}: its own best list would {gain}, against this plan's {plan}."


def beside_the_plan(gain: float, campaign: Row) -> str:
    """With a trial, to the plan's own digits, so that rounding shows no lead that is not there."""
    if campaign["best_by_risk"] is None:
        return rough(gain)
    margin = (campaign["events_prevented_high"] - campaign["events_prevented_low"]) / 2
    return estimate(gain, gain - margin, gain + margin).value


def simpler_lists(campaign: Row) -> str:
    """What the same money would do at random and, with a trial, with no weighing of effects."""
    says, random = verbs(campaign["goal"]), campaign["events_prevented_at_random"]
    if campaign["best_by_risk"] is None:
        return f"Random contact would {says.prevent} about {rough(random)}."
    by_risk, note = campaign["events_prevented_by_risk"], ""
    is_alike = beside_the_plan(by_risk, campaign) == estimated(campaign, "events_prevented").value
    if by_risk > campaign["events_prevented"] and not is_alike:
        note = ", which is within this plan's interval"
        if campaign["quota_column"]:
            note = ", but without the quotas"
        elif campaign["value_column"]:
            note = f", but with no regard to {plain(campaign['value_column'])}"
        elif by_risk > campaign["events_prevented_high"]:
            note = ""
    elif by_risk >= campaign["events_prevented_low"] and not (
        campaign["quota_column"] or campaign["value_column"]
    ):
        note = ". That is within this plan's interval, so the simpler list may do as well"
    several = ", with what works best on average," * (len(campaign["budgets"]) > 1)
    return (
        f"Giving {plain(campaign['best_by_risk'])} to those with the highest {says.risk} would "
        f"{says.prevent} about {beside_the_plan(by_risk, campaign)}{note}. Random contact{several} "
        f"would {says.prevent} about {beside_the_plan(random, campaign)}."
    )


def does_choosing_pay(top: Sequence[Row]) -> str:
    """Answers "Does it matter who gets it?", from an arm's `top_gains`."""
    by_ranking = {row["ranking"]: row for row in top}
    if not {"effect", "random"} <= by_ranking.keys():
        return "Cannot tell."
    if by_ranking["effect"]["effect_low"] > by_ranking["random"]["effect"]:
        return "Yes. Choosing the most helped does clearly better than choosing at random."
    return "Not clearly. Choosing the most helped may do no better than choosing at random."


def top_gains(gains: Sequence[Row], arm: Row) -> list[Row]:
    """An arm's held-out effect in the top, by each ranking."""
    own = [g for g in gains if g["arm"] == arm["arm"] and float(g["top_fraction"]) == TRIAL_TOP]
    return sorted(own, key=lambda gain: list(RANKINGS).index(gain["ranking"]))


def what_it_does(budget: Row) -> str:
    """`budget` is a row of budgets."""
    says = verbs(budget["goal"])
    if budget["effect_basis"] == "assumed":
        return (
            f"{percent(budget['reach'])} of those tried are reached, "
            f"{percent(budget['participation'])} of those take part, "
            f"and it {says.changes.format(percent(budget['efficacy'], 6))}."
        )
    each = estimated(budget, "events_prevented", 1000 / budget["contacted"])
    name = event_words(budget).short
    ground = "the trial" if budget["effect_basis"] == "trial" else "earlier lists"
    return (
        f"going by {ground}, it {says.prevents} {each.value} {name} per 1,000 of the people "
        f"chosen for it{each.aside}."
    )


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
    """Each of `effects` has an intervention, its effect as used and assumed, and is_measured."""

    def ground(row: Row) -> str:
        if row["is_measured"]:
            return "by its control arms"
        if (assumed := round(100 * row["assumed"])) == round(100 * row["effect"]):
            return "assumed"
        return f"the events of its people do not bear out the assumed {assumed}%"

    each = ", ".join(
        f"{round(100 * row['effect'])}% for {plain(row['intervention'])} ({ground(row)})"
        for row in effects
    )
    return (
        f"History overlaps {count(lists)} of this study's used lists. So that "
        f"{verbs(goal).risk}s stay those without contact, training allows for a "
        f"{verbs(goal).cut} in events of {each}."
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
