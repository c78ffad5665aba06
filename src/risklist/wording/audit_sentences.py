"""Whom a list misses, and whose risk the model gets wrong, in words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from risklist.wording.figures import percent, plain, proportion, tally
from risklist.wording.goals import event_words, risk_word
from risklist.wording.sentences import Row

AUDIT_BASES = ("holdout", "expected", "observed")
# The side of each gap on which a group is worse served.
WORSE_SIDES = {"calibration_gap": "higher", "recall_gap": "lower", "precision_gap": "lower"}


class GroupGap(NamedTuple):
    group: Row
    said: str
    is_understated: bool
    is_missed: bool


def audit_heading(rows: Sequence[Row]) -> str:
    top = f"the top {percent(rows[0]['top_fraction'], 2)}"
    return {
        "holdout": f"In testing, with {top} of held-out rows listed",
        "expected": "On this list, if the model is right",
        "observed": "In the latest outcomes",
    }[rows[0]["basis"]]


def events_missed(group: Row) -> float | None:
    """Unknown if outcomes are known of little more than the list."""
    return None if group["recall"] is None else group["events"] * (1 - group["recall"])


def gap_marks(group: Row) -> str:
    """Each of a group's gaps in a word or two, for its row of a table."""
    marks = {
        "calibration_gap": f"{risk_word(group)} {_misjudged(group)}",
        "recall_gap": f"{group['recall_gap']} recall",
        "precision_gap": f"{group['precision_gap']} precision",
    }
    return ", ".join(mark for gap, mark in marks.items() if group[gap])


def _misjudged(group: Row) -> str:
    """A gap is against the rest, who may be misjudged in the same direction, and by more."""
    is_under = group["events"] > group["predicted_events"]
    is_most = is_under == (group["calibration_gap"] == "higher")
    return ("understated" if is_under else "overstated") + ("" if is_most else " less")


def audit_gaps(rows: Sequence[Row]) -> list[GroupGap]:
    """Every group of one basis with a gap beyond chance, the worst served first."""
    found = []
    for group in rows:
        rest = [r for r in rows if r["column_name"] == group["column_name"] and r is not group]
        # Of two groups, one is higher because the other is lower, and one sentence names both.
        gaps = {
            gap
            for gap, worse in WORSE_SIDES.items()
            if group[gap] == worse or (group[gap] and not (len(rest) == 1 and rest[0][gap]))
        }
        if gaps:
            where = f"Where {plain(group['column_name'])} is {plain(group['group_name'])}"
            first, *more = _findings(group, rest, gaps)
            said = " ".join([f"{where}, {first}.", *(f"{s[0].upper()}{s[1:]}." for s in more)])
            is_understated = group["calibration_gap"] == "higher"
            found.append(GroupGap(group, said, is_understated, group["recall_gap"] == "lower"))
    return sorted(
        found,
        key=lambda gap: (gap.is_understated, gap.is_missed, events_missed(gap.group) or 0),
        reverse=True,
    )


def _findings(group: Row, rest: Sequence[Row], gaps: set[str]) -> Iterator[str]:
    others = f"where it is {plain(rest[0]['group_name'])}" if len(rest) == 1 else "for the rest"
    named = event_words(group)
    events, predicted, listed = (
        sum(row[name] for row in rest) for name in ("events", "predicted_events", "listed")
    )
    if "calibration_gap" in gaps:
        how, _, less = _misjudged(group).partition(" ")
        yield (
            f"the model {how.removesuffix('d')}s the {risk_word(group)}"
            f"{', but by less than for others' * bool(less)}: {tally(group['events'])} "
            f"{named.full} for {tally(group['predicted_events'])} predicted, against "
            f"{tally(events)} for {tally(predicted)} {others}"
        )
    if (missed := events_missed(group)) is not None:
        misses = "would miss" if group["basis"] == "expected" else "misses"
        said = f"the list {misses} {tally(missed)} of their {tally(group['events'])} {named.short}"
        if "recall_gap" in gaps:
            elsewhere = sum(events_missed(row) or 0 for row in rest) / events
            said += f": {proportion(1 - group['recall'])}, against {proportion(elsewhere)} {others}"
        yield said
    if "precision_gap" in gaps:
        elsewhere = sum((row["precision"] or 0) * row["listed"] for row in rest) / listed
        had = "would have" if group["basis"] == "expected" else "had"
        yield (
            f"{proportion(group['precision'])} of those listed {had} the event, against "
            f"{proportion(elsewhere)} {others}"
        )


def no_gaps(rows: Sequence[Row]) -> str:
    return f"None of these {len(rows)} groups differs from the rest by more than chance."


def is_anyone_missed(audits: Sequence[Sequence[Row]]) -> str:
    """Answers "Is any group worse served?", by the worst gap. Empty if no group is."""
    worse = [
        gap
        for basis in ("observed", "holdout", "expected")
        for rows in audits
        if rows and rows[0]["basis"] == basis
        for gap in audit_gaps(rows)
        if gap.is_understated or gap.is_missed
    ]
    if not worse:
        return ""
    worst = next((gap for gap in worse if gap.is_understated), worse[0])
    more = len({(gap.group["column_name"], gap.group["group_name"]) for gap in worse}) - 1
    ground = {"holdout": "in testing", "expected": "on this list", "observed": "in the outcomes"}
    also = f" {'One other group is' if more == 1 else f'{more} other groups are'} worse served too."
    return f"Yes, {ground[worst.group['basis']]}. {worst.said}{also * bool(more)}"
