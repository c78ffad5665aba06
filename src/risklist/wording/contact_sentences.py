"""What was done about a list, in words."""

from collections.abc import Sequence

from risklist.wording.figures import count, estimated, people, percent, proportion
from risklist.wording.goals import verbs
from risklist.wording.sentences import Row

FUNNEL = ("Listed", "Tried", "Reached", "Took part", "Refused", "Wrong details", "No status")
FUNNEL_TERMS = "Shares are of those listed. “Refused” were reached, and want no further contact."
REACH_UPDATES = (
    "Intervention",
    "Reach: typed",
    "measured",
    "used",
    "Taking part: typed",
    "measured",
    "used",
)
REACH_BY_GROUP = ("Listed", "Tried", "Reached", "Of those tried", "95% interval")


def funnel_cells(row: Row) -> list[str]:
    def of_listed(name: str) -> str:
        share = f" ({row[name] / row['listed']:.0%})" if row["listed"] else ""
        return count(row[name]) + share

    others = (count(row[name]) for name in ("refused", "wrong_details", "no_status"))
    return [count(row["listed"]), *map(of_listed, ("tried", "reached", "took_part")), *others]


def controls_contacted(funnels: Sequence[Row]) -> str:
    if not (rows := [row for row in funnels if row["controls_tried"]]):
        return ""
    tried, lists = sum(r["controls_tried"] for r in rows), dict.fromkeys(r["list_id"] for r in rows)
    return (
        f"The team also tried {people(tried)} in the control arm of {', '.join(lists)}. They still "
        "count as controls, which dilutes the measured effect."
    )


def reach_update_cells(row: Row) -> list[str]:
    names = (
        way + name for name in ("reach", "participation") for way in ("typed_", "measured_", "")
    )
    return [row["intervention"], *(percent(row[name], 2) for name in names)]


def reach_note(updates: Sequence[Row], budgets: Sequence[Row]) -> str:
    tried = people(sum(row["tried"] for row in updates))
    said = (
        "Reach is a share of those tried, and taking part a share of those reached. Both start as "
        f"typed, and follow the statuses of {tried} tried so far."
    )
    if any(row["measured_reach"] is None for row in updates):
        said += " Reach stays as typed until both who was reached and who was not are recorded."
    if any(row["measured_participation"] is None for row in updates):
        said += " Taking part stays as typed until both who took part and who did not are recorded."
    if learnt := [row["intervention"] for row in budgets if row["effect_basis"] != "assumed"]:
        said += f" The measured effect of {' and '.join(learnt)} already includes both."
    return said


def list_too_long(pace: Row) -> str:
    lists = "list" if pace["lists"] == 1 else f"{pace['lists']} lists"
    return (
        f"The list of {pace['campaign']} is longer than the team can work: it gives "
        f"{pace['intervention']} to {people(pace['contacted'])}, and only "
        f"{percent(pace['tried'] / pace['listed'], 2)} were tried on the last {lists} "
        f"({count(pace['tried'])} of {count(pace['listed'])}). The forecast assumes that all are "
        f"tried. Set capacity = {pace['most']} for {pace['intervention']}, or add staff."
    )


def per_person_reached(effect: Row | None) -> str:
    if not effect:
        return ""
    drop, done = estimated(effect, "rate_drop", 1000), verbs(effect["goal"]).prevented.capitalize()
    over = f", over the {effect['lists']} lists with statuses" * (effect["lists"] > 1)
    net = ", less the share reached of those held back" * bool(effect["controls_reached"])
    said = (
        f"{done} per 1,000 people reached{over}: {drop.value}{drop.aside}. That credits the "
        f"whole effect to the {proportion(effect['share_reached'])} of those listed who were "
        f"reached{net}."
    )
    if unknown := effect["no_status"]:
        said += (
            f" It takes the {people(unknown)} with no status as not reached; if some were, the "
            "figure is nearer to zero."
        )
    return said


def reach_cells(row: Row) -> list[str]:
    ends = f"{proportion(row['reach_low'])} to {proportion(row['reach_high'])}"
    counts = (count(row[name]) for name in ("listed", "tried", "reached"))
    return [*counts, proportion(row["reach"]), ends if row["tried"] else ""]


def reach_gaps(groups: Sequence[Row]) -> list[str]:
    said = []
    for row in groups:
        column = [other for other in groups if other["column_name"] == row["column_name"]]
        for gap, some, of in (("tried_gap", "tried", "listed"), ("reach_gap", "reached", "tried")):
            # Of two groups, one is higher because the other is lower.
            if row[gap] == "lower" or (row[gap] and not any(r[gap] == "lower" for r in column)):
                rest = [sum(r[name] for r in column) - row[name] for name in (some, of)]
                said.append(
                    f"Where {row['column_name']} is {row['group_name']}, "
                    f"{proportion(row[some] / row[of])} of those {of} were {some}, against "
                    f"{proportion(rest[0] / rest[1])} of the rest."
                )
    return said or ["No group is tried or reached less than the rest beyond chance."]
