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
        rest = _rest_of(group, rows)
        # Of two groups, one is higher because the other is lower, and one sentence names both.
        gaps = {
            gap
            for gap, worse in WORSE_SIDES.items()
            if group[gap] == worse or (group[gap] and not (len(rest) == 1 and rest[0][gap]))
        }
        if gaps:
            where = f"Where {_where(group)}"
            first, *more = _findings(group, rest, gaps)
            said = " ".join([f"{where}, {first}.", *(f"{s[0].upper()}{s[1:]}." for s in more)])
            is_understated = group["calibration_gap"] == "higher"
            found.append(GroupGap(group, said, is_understated, group["recall_gap"] == "lower"))
    return sorted(
        found,
        key=lambda gap: (gap.is_understated, gap.is_missed, events_missed(gap.group) or 0),
        reverse=True,
    )


def _others(rest: Sequence[Row]) -> str:
    return f"where it is {plain(rest[0]['group_name'])}" if len(rest) == 1 else "for the rest"


def _rest_of(group: Row, rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row["column_name"] == group["column_name"] and row is not group]


def _where(group: Row) -> str:
    return f"{plain(group['column_name'])} is {plain(group['group_name'])}"


def _against_predicted(rows: Sequence[Row]) -> str:
    events, predicted = (sum(row[name] for row in rows) for name in ("events", "predicted_events"))
    if not predicted:
        return "more"
    gap = round(100 * (events / predicted - 1))
    return f"{abs(gap):,}% {'more' if gap > 0 else 'fewer'}" if gap else "as many"


def _misjudgement(group: Row, rest: Sequence[Row]) -> str:
    how, _, less = _misjudged(group).partition(" ")
    return (
        f"the model {how.removesuffix('d')}s the {risk_word(group)}"
        f"{', but by less than for others' * bool(less)}: {tally(group['events'])} "
        f"{event_words(group).full} for {tally(group['predicted_events'])} predicted, which is "
        f"{_against_predicted([group])}, against {_against_predicted(rest)} {_others(rest)}"
    )


def _shares_missed(group: Row, rest: Sequence[Row]) -> str:
    elsewhere = sum(events_missed(row) or 0 for row in rest) / sum(row["events"] for row in rest)
    return f"{proportion(1 - group['recall'])}, against {proportion(elsewhere)} {_others(rest)}"


def _findings(group: Row, rest: Sequence[Row], gaps: set[str]) -> Iterator[str]:
    """The gaps come first, and the events missed last unless they are one."""
    is_expected, missed = group["basis"] == "expected", events_missed(group)
    misses = (
        f"the list {'would miss' if is_expected else 'misses'} {tally(missed)} of their "
        f"{tally(group['events'])} {event_words(group).short}"
    )
    if "calibration_gap" in gaps:
        yield _misjudgement(group, rest)
    if missed is not None and "recall_gap" in gaps:
        yield f"{misses}: {_shares_missed(group, rest)}"
    if "precision_gap" in gaps:
        found = sum((row["precision"] or 0) * row["listed"] for row in rest)
        yield (
            f"{proportion(group['precision'])} of those listed "
            f"{'would have' if is_expected else 'had'} the event, against "
            f"{proportion(found / sum(row['listed'] for row in rest))} {_others(rest)}"
        )
    if missed is not None and "recall_gap" not in gaps:
        yield misses


def no_gaps(rows: Sequence[Row]) -> str:
    return f"None of these {len(rows)} groups differs from the rest by more than chance."


def is_anyone_missed(audits: Sequence[Sequence[Row]]) -> str:
    """Answers "Is any group worse served?", by each kind of gap in turn. Empty if no group is."""
    ground = {"observed": "In the outcomes", "holdout": "In testing", "expected": "By the model"}
    found = [
        (gap, _rest_of(gap.group, rows))
        for basis in ground
        for rows in audits
        if rows and rows[0]["basis"] == basis
        for gap in audit_gaps(rows)
    ]
    said, named = [], []
    if missed := [(gap.group, rest) for gap, rest in found if gap.is_missed]:
        first = missed[0][0]
        worst = [pair for pair in missed[:2] if pair[0]["basis"] == first["basis"]]
        places = (f"where {_where(group)} ({_shares_missed(group, rest)})" for group, rest in worst)
        said.append(
            f"{ground[first['basis']]}, the list misses a larger share of the "
            f"{event_words(first).full} {' and '.join(places)}."
        )
        named += [group for group, _ in worst]
    if understated := [(gap.group, rest) for gap, rest in found if gap.is_understated]:
        group, rest = understated[0]
        said.append(
            f"{ground[group['basis']]}, where {_where(group)}, {_misjudgement(group, rest)}."
        )
        named.append(group)
    worse = {_where(group) for group, _ in (*missed, *understated)}
    if more := len(worse - set(map(_where, named))):
        said.append(f"There are such gaps for {more} more group{'s' * (more > 1)}.")
    return " ".join(["Yes.", *said]) if said else ""
