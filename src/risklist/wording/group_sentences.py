"""Quotas, in words."""

from collections.abc import Iterable, Sequence

from risklist.wording.figures import count, plain, rough, rough_money
from risklist.wording.goals import verbs
from risklist.wording.sentences import Row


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
