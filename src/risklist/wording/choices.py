"""Sentences that weigh several things: campaigns in total, and scores against each other."""

from collections.abc import Mapping, Sequence
from typing import Any

from risklist.wording.figures import count, estimated, figure, money, people, percent, rough, tally
from risklist.wording.goals import event_words, verbs
from risklist.wording.sentences import PROVISOS, Row, is_noise

SUMMED = (
    "contacted",
    "cost",
    "events_prevented",
    "events_prevented_low",
    "events_prevented_high",
    "events_prevented_at_random",
)


def total_of(campaigns: Sequence[Row]) -> dict[str, Any]:
    """The intervals' ends add up, since one model's errors move every campaign together."""
    return {key: sum(campaign[key] or 0 for campaign in campaigns) for key in SUMMED}


def total_purchase(campaigns: Sequence[Row], *, may_overlap: bool) -> str:
    total = total_of(campaigns)
    prevented, says = estimated(total, "events_prevented"), verbs(campaigns[0]["goal"])
    cost = money(total["cost"], campaigns[0].get("currency", ""))
    if refuted := [campaign["campaign"] for campaign in campaigns if campaign.get("refuted_by")]:
        return (
            f"In all, {count(total['contacted'])} contacts cost {cost}. The events "
            f"{says.prevented} are overstated, as control arms contradict the assumed effects of "
            f"{' and '.join(refuted)}."
        )
    named = event_words(campaigns[0])
    twice = " Someone on two lists counts twice, so this may be a little high." * may_overlap
    bases = {campaign["effect_basis"] for campaign in campaigns}
    proviso = PROVISOS[min(bases) if bases in ({"assumed"}, {"trial"}) else "mixed"]
    return (
        f"In all, {count(total['contacted'])} contacts cost {cost}, and should "
        f"{says.brings.format(prevented.value, named.full)}{named.within}{prevented.aside}, "
        f"{proviso}.{twice} "
        f"Random contact would {says.prevent} about {rough(total['events_prevented_at_random'])}."
    )


def best_score(strata: Mapping[str, Row], difference: Row, *, is_budget: bool) -> str:
    """`strata` has the best score, then the runner-up, in the stratum that ranked them."""
    (best, first), (runner_up, second) = strata.items()
    where = f"the top {percent(first['top_fraction'])}"
    if is_budget:
        where = f"the {people(first['people'])} that the budget buys"
    found = f"find {tally(first['events'])} and {tally(second['events'])} events"
    if is_noise(difference):
        return (
            f"{best} does not clearly beat the runner-up, {runner_up}. In {where}, they {found}, "
            "and the difference may be noise."
        )
    return (
        f"{best} finds the most events in {where}, and clearly beats the runner-up, {runner_up}. "
        f"They {found}."
    )


def ranks_backwards(score: str, roc_auc: float) -> str:
    return (
        f"{score} ranks backwards: its ROC AUC is {figure(roc_auc, 2)}, where chance gives 0.5. "
        "Higher scores are taken to be riskier. Reverse the score, or check which label is a case."
    )
