"""A model's health, and what a plan has done about it, in words."""

from risklist.wording.figures import count, estimated, figure, people, percent, rough
from risklist.wording.goals import verbs
from risklist.wording.outcome_sentences import day_in_words
from risklist.wording.sentences import Row

WORSE = "The model has got worse."
# The share of the top tenth's lead over a random list whose loss is worth a word.
SLIPPED_LIFT = 1 / 4
HEALTH_VERDICTS = {
    "steady": "Yes. There is no sign that it has got worse, or that the rate of events has moved.",
    "rate moved": "Yes, it still ranks people well, but the rate of events has moved.",
    "worse": "No. It ranks people clearly worse than it did in testing.",
    "too few": "Too early to tell: too few outcomes are known.",
}


def _has_slipped(row: Row) -> bool:
    """Whether a lift that is too good for the verdict "worse" is still plainly below testing's."""
    if row["verdict"] not in ("steady", "rate moved") or row["pooled_runs"] > 1:
        return False
    if row["lift"] is None or (before := row["lift_held_out"]) is None:
        return False
    return bool(row["lift_high"] < before and before - row["lift"] > SLIPPED_LIFT * (before - 1))


def health_answer(row: Row) -> str:
    if _has_slipped(row):
        moved = " The rate of events has moved too." * (row["verdict"] == "rate moved")
        return (
            f"Yes, but less well than in testing: its top tenth had {estimated(row, 'lift').value} "
            f"times the average rate, against {rough(row['lift_held_out'])}.{moved}"
        )
    if row["verdict"] == "rate moved" and row["expected"] and row["pooled_runs"] == 1:
        ratio = row["events"] / row["expected"]
        moved = f"{percent(abs(ratio - 1), 2)} {'more' if ratio > 1 else 'fewer'}"
        return f"Yes, it still ranks people well, but there were {moved} events than it expected."
    return HEALTH_VERDICTS[row["verdict"]]


def _ranking(row: Row) -> str:
    if row["lift"] is None or row["lift_held_out"] is None:
        return ""
    lift = estimated(row, "lift")
    return (
        f"The top tenth had {lift.value} times the average rate{lift.aside}, against "
        f"{rough(row['lift_held_out'])} in testing. ROC AUC is {figure(row['roc_auc'], 2)}, "
        f"against {figure(row['roc_auc_held_out'], 2)}."
    )


def model_is_worse(row: Row) -> str:
    parts = (
        f"{WORSE} That shows in the outcomes from {day_in_words(row['as_of'])}.",
        _ranking(row),
        "Its lists find fewer events than they did. Check whether a source has changed, then run "
        "`risklist train` on history that includes these outcomes.",
    )
    return " ".join(filter(None, parts))


def health(row: Row) -> list[str]:
    """The answer to "Is the model working?", then its grounds and their limits."""
    said = [health_answer(row)]
    if row["people"]:
        had, expected = count(row["events"]), count(row["expected"])
        is_slight = row["verdict"] == "steady" and row["pooled_runs"] == 1 and had != expected
        said.append(
            f"Without contact, {people(row['people'])} would have had an estimated {had} events "
            f"(those held back stand in for anyone listed). The model expected {expected}"
            f"{', which is too close to show a change' * is_slight}. {_ranking(row)}".strip()
        )
    if row["pooled_runs"] > 1:
        said.append(
            f"Those are too few alone, so the verdict is on the last {row['pooled_runs']} scoring "
            "runs together."
        )
    if contacts := row["unmatched_contacts"]:
        first = "" if row.get("has_control_share") else "set control_share and "
        said.append(
            f"That leaves out {people(contacts)} who were contacted, as no control's outcome can "
            "stand for theirs. Among them, contact that works cannot be told apart from a model "
            f"that fails. To judge them too, {first}record the controls' outcomes."
        )
    if 0 < row["covered"] < (0.5 if contacts else 0.99):
        said.append(
            f"That speaks for only {percent(row['covered'], 2)} of those who were scored: too few "
            "outcomes are known of the rest, and a worse ranking may not show without them."
        )
    return said


def adjustment(campaign: Row) -> str:
    """When and by how much a plan's risks differ from the model's. Empty if they do not."""
    if not campaign["adjusted_to"]:
        return ""
    day = campaign["adjusted_through"]
    said = f"The {verbs(campaign['goal']).risk}s behind this plan are adjusted to "
    said += (
        f"recent outcomes, the newest from {day_in_words(day)}." if day else "what testing showed."
    )
    if not (own := campaign["unadjusted_events"]):
        return said
    adjusted = campaign["expected_events"]
    change = f"{percent(abs(adjusted / own - 1), 2)} {'more' if adjusted > own else 'fewer'}"
    return (
        f"{said} Without contact, the model expects {rough(own, 3)} events among these people; the "
        f"plan counts on {rough(adjusted, 3)}, which is {change}."
    )
