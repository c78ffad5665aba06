"""Audits and quotas, in words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from risklist.wording.figures import count, percent, plain, proportion, rough, rough_money
from risklist.wording.goals import verbs

Row = Mapping[str, Any]

AUDIT_BASES = ("holdout", "expected", "observed")
GAPS = {
    "recall_gap": ("recall", "recall"),
    "precision_gap": ("precision", "precision"),
    "calibration_gap": ("observed_expected", "the number of events for each one predicted"),
}


def audit_heading(rows: Sequence[Row]) -> str:
    top = f"the top {percent(rows[0]['top_fraction'], 2)} of risks"
    return {
        "holdout": f"Held-out rows, with {top} listed",
        "expected": "The list, if the risks come true",
        "observed": "Outcomes",
    }[rows[0]["basis"]]


def audit_gaps(rows: Sequence[Row]) -> list[str]:
    """The gaps beyond chance among the rows of one basis, a sentence a column and measure."""
    return [
        sentence
        for column in dict.fromkeys(row["column_name"] for row in rows)
        for sentence in _gaps(column, [row for row in rows if row["column_name"] == column])
    ]


def _gaps(column: str, rows: Sequence[Row]) -> Iterator[str]:
    for gap, (measure, called) in GAPS.items():
        write = rough if measure == "observed_expected" else proportion
        sides = [
            f"{side} for {_listing(named)}"
            for side in ("lower", "higher")
            if (
                named := [
                    f"{plain(row['group_name'])} ({write(row[measure])})"
                    for row in rows
                    if row[gap] == side
                ]
            )
        ]
        if sides:
            yield f"By {column}, {called} is {', and '.join(sides)}."


def no_gaps(rows: Sequence[Row]) -> str:
    measures = "recall, precision or calibration"
    if rows[0]["basis"] == "expected":
        measures = "recall or precision"
    return f"Among these {len(rows)} groups, no gap in {measures} is beyond chance."


def quotas(campaign: Row, rows: Iterable[Row]) -> str:
    """Say which of a campaign's quotas bind, the tightest first, and what they cost."""
    if campaign["quota_column"] is None:
        return ""
    subject = f"The quotas by {campaign['quota_column']}"
    binding = sorted(
        (row for row in rows if row["binds"]),
        key=lambda row: -abs(row["contacted"] - row["contacted_without_quotas"]),
    )
    if not binding:
        return f"{subject} do not bind, and cost nothing."
    named = [
        f"the {row['binds']} for {plain(row['group_name'])} ({count(row[row['binds']])}, against "
        f"{count(row['contacted_without_quotas'])} without quotas)"
        for row in binding
    ]
    lost, worth = campaign["events_lost_to_quotas"], campaign.get("net_value_lost_to_quotas")
    free = f"{rough(campaign['events_prevented'] + lost)} that the plan would otherwise "
    free += verbs(campaign["goal"]).prevent
    cost = f"cost about {rough(lost)} events of the {free}"
    if lost < 0:
        cost = f"add about {rough(-lost)} events to the {free}"
    amount = rough_money(worth, campaign.get("currency", ""))
    aside = "" if worth is None else f", and take about {amount} off its net value"
    return f"{subject} {cost}{aside}. What binds: {_listing(named, most=2)}."


def _listing(items: Sequence[str], most: int = 4) -> str:
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
