"""The four things that a manager asks first, each in a line, for the terminal and the report."""

from collections.abc import Sequence
from datetime import date

from risklist.wording.figures import (
    count,
    estimated,
    money,
    people,
    percent,
    plain,
    proportion,
    rough,
)
from risklist.wording.goals import event_words, verbs
from risklist.wording.health_sentences import health_answer
from risklist.wording.outcome_sentences import (
    TOO_FEW,
    day_in_words,
    effect_answer,
    found_answer,
    how_often,
)
from risklist.wording.sentences import PROVISOS, Row, listing, no_contact
from risklist.wording.trial_sentences import simpler_lists


def what_to_do(campaign: Row) -> str:
    """Whom to contact, and with what. `campaign` is one of `Summary.campaigns`."""
    if not (contacted := campaign["contacted"]):
        return no_contact(campaign)
    eligible, controls = campaign["eligible"], campaign["controls"]
    said = f"Contact {count(contacted)} of the {count(eligible)} eligible people"
    if contacted == eligible:
        said = "Contact the one eligible person"
        said = f"Contact all {count(eligible)} eligible people" if eligible > 1 else said
    elif contacted + controls < eligible:
        said += f": those {_chosen(campaign)}"
    used = [row for row in campaign["budgets"] if row["contacted"]]
    if len(used) > 1:
        shares = [f"{plain(row['intervention'])} for {count(row['contacted'])}" for row in used]
        said += f". Use {listing(shares)}"
    elif len(campaign["budgets"]) > 1:
        said += f". Use {plain(used[0]['intervention'])} for all of them"
    if controls:
        are = "is" if controls == 1 else "are"
        said += f". Another {count(controls)} like them {are} held back at random, for comparison"
    return f"{said}."


def plan_heading(day: date | None, *, is_over: bool) -> str:
    when = f" {'for' if is_over else 'on'} {day_in_words(day)}" if day else ""
    return ("What was planned" if is_over else "What to do") + when


def plan_state(exported: Sequence[Row], run_id: str, *, is_over: bool) -> str:
    """What has become of a plan. `exported` are the used lists of the plan, or of its day."""
    if not exported:
        return ""
    ids = listing([used["list_id"] for used in exported])
    said = f"An earlier plan for this day was exported as {ids}, and stands until cancelled."
    if all(used["plan_run_id"] == run_id for used in exported):
        said = f"This plan has been exported, as {ids}."
    return said + " Its outcomes are in, and there is no newer plan yet." * is_over


def _chosen(campaign: Row) -> str:
    if not campaign["is_tailored"]:
        return f"whose {verbs(campaign['goal']).risk} is {proportion(campaign['min_risk'])} or more"
    best = "make the most difference" if campaign["net_value"] is None else "be worth the most"
    quotas = (
        f", within the quotas by {plain(column)}" if (column := campaign["quota_column"]) else ""
    )
    return f"for whom contact should {best}{quotas}"


def what_it_brings(campaign: Row) -> str:
    """The cost and the gain. Empty if no one is contacted."""
    if not campaign["contacted"]:
        return ""
    says, named = verbs(campaign["goal"]), event_words(campaign)
    cost = money(campaign["cost"], campaign.get("currency", ""))
    opening = f"Contacting {people(campaign['contacted'])} costs {cost}"
    if refuted := campaign.get("refuted_by"):
        drop = estimated(refuted, "rate_drop", 1000)
        harm = ", which is harm" if refuted["rate_drop_high"] < 0 else ""
        ground, fix = "the study assumes", "Correct the assumed effects"
        if campaign["effect_basis"] == "trial":
            ground, fix = "the trial showed", "Find out what has changed"
        return (
            f"{opening}, and cannot be expected to do what {ground}. Earlier lists "
            f"{says.prevented} {drop.value} {named.full} per 1,000 contacts{drop.aside}{harm}; "
            f"this plan counts on {rough(1000 * refuted['needed_rate_drop'])}. "
            f"{fix} before you spend."
        )
    gain = estimated(campaign, "events_prevented")
    said = f"{opening}, and should {says.brings.format(gain.value, named.full)}{named.within}"
    said += f"{gain.aside}, {PROVISOS[campaign['effect_basis']]}."
    if campaign["effect_basis"] != "assumed" and campaign["events_prevented_low"] <= 0:
        said += " That may be no gain at all."
    return said


def purchase(campaign: Row) -> str:
    """The cost and the gain, beside those of simpler lists."""
    if campaign.get("refuted_by"):
        return what_it_brings(campaign)
    return f"{what_it_brings(campaign)} {simpler_lists(campaign)}"


def did_it_work(finding: Row, pool: Row | None, *, with_lift: bool = True) -> str:
    """Answers "Did the last list work?", by whether contact helped."""
    named, day = event_words(finding), day_in_words(finding["listed_on"])
    if not (effect := finding["effect"]):
        said = f"Cannot tell: no one on the list of {day} was held back for comparison."
        if finding["controls"]:
            said = f"Too early to tell: too few outcomes of the list of {day} are in."
        if with_lift and (lift := how_often(finding)):
            said += f" Did it find the {named.short}? {found_answer(finding)}. {lift}"
        return said
    answer, scope = effect_answer(effect), f"On the list of {day}"
    if answer not in ("Yes", "No") and pool and effect_answer(pool) in ("Yes", "No"):
        answer = f"{TOO_FEW} for the list of {day} alone"
        effect, scope = pool, f"Over {pool['lists']} lists, {effect_answer(pool).lower()}:"
    elif answer not in ("Yes", "No"):
        return f"{TOO_FEW} whether contact helped.{_both_rates(finding, pool)}"
    else:
        scope += ","
    says, drop = verbs(finding["goal"]), estimated(effect, "rate_drop", 1000)
    if effect["rate_drop_high"] < 0:
        more = "fewer" if finding["goal"] == "cause" else "more"
        return f"{answer}. {scope} those listed had {more} {named.full} than those held back."
    did = says.brought.format(drop.value, named.full)
    if effect["rate_drop_low"] <= 0:
        return f"{answer}. {scope} contact had less effect than the plan assumed, and perhaps none."
    return f"{answer}. {scope} contact {did} per 1,000 people listed{drop.aside}."


def _both_rates(finding: Row, pool: Row | None) -> str:
    def rates(effect: Row) -> list[float]:
        return [effect[f"{arm}_events"] / effect[f"{arm}_people"] for arm in ("contact", "control")]

    effect, scope = finding["effect"], f"On the list of {day_in_words(finding['listed_on'])}"
    if pool and pool["rate_drop"] is not None:
        listed, held_back = rates(pool)
        drop = listed - held_back if finding["goal"] == "cause" else held_back - listed
        # Lists that held back different shares can add up to rates that point the wrong way.
        if drop * pool["rate_drop"] >= 0:
            effect, scope = pool, f"Over {pool['lists']} lists"
    if effect["rate_drop"] is None:
        return ""
    listed, held_back = rates(effect)
    luck = " That could be luck." if listed != held_back else ""
    return (
        f" {scope}, {proportion(listed)} of those listed had {event_words(finding).full}, against "
        f"{proportion(held_back)} of those held back.{luck}"
    )


def is_it_healthy(
    model: Row, health: Sequence[Row], alarm: Row | None, *, tested: Row, has_outcomes: bool
) -> str:
    """Answers "Is the model working?". `health` is from the oldest on, and `tested` a stratum."""
    if alarm:
        day = day_in_words(alarm["as_of"])
        return f"{health_answer(alarm)} That shows in the outcomes from {day}."
    if not model["has_skill"]:
        return "No. When it was tested, it did no better than choosing at random."
    if not health:
        since = "it has not been judged on outcomes" if has_outcomes else "no outcomes are in"
        return (
            f"Too early to tell: {since} yet. In testing, its top "
            f"{percent(tested['top_fraction'], 6)} had {estimated(tested, 'lift').value} times the "
            "average rate."
        )
    if health[-1]["verdict"] == "worse":
        return "Too early to tell: the model before it got worse, and this one has been retrained."
    is_earlier = health[-1]["model_id"] != model["model_id"] and health[-1]["verdict"] != "too few"
    since = " That is the verdict on an earlier model, which a newer one has replaced."
    return health_answer(health[-1]) + (since if is_earlier else "")
