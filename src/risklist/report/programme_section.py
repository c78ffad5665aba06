"""The programme over time: its totals, each list, and the model's health."""

import math
from collections import Counter
from datetime import date
from itertools import pairwise
from typing import Any

import pandas as pd

from risklist.models.campaigns.reach import Funnel
from risklist.report.charts import time_charts
from risklist.report.charts.gallery import Gallery
from risklist.tasks.db import Record
from risklist.tasks.store.summary import Summary

ENDS = ("", "_low", "_high")


def programme_content(summary: Summary, gallery: Gallery) -> dict[str, Any]:
    track = summary.track
    lists = [_list(used, summary) for used in summary.lists if not used["cancelled_at"]]
    lists = sorted((used for used in lists if "cost" in used), key=lambda used: used["listed_on"])
    if not lists and not track.health:
        return {"programme": None}
    # Events of another kind cannot be added to these, or drawn on one scale with them.
    own = [used for used in lists if used["event"] == summary.event]
    changes = champion_changes(
        [(used["listed_on"], used["model_id"]) for used in lists]
        or [(row["as_of"], row["model_id"]) for row in track.health]
    )
    found = [used for used in own if used["expected"] is not None] or [
        row | {"listed_on": row["as_of"], "event": summary.event}
        for row in track.health
        if row["people"]
    ]
    effects = [used | used["effect"] for used in own if used["effect"]]
    effects = [row for row in effects if row["rate_drop"] is not None]
    funnels = [used | used["funnel"] for used in lists if used["funnel"]]
    for name, plot, rows in (
        ("funnel", time_charts.plot_funnel_by_day, funnels),
        ("found", time_charts.plot_found_by_day, found),
        ("lift", time_charts.plot_lift_by_day, [r for r in track.health if r["lift"] is not None]),
        ("effect", time_charts.plot_effect_by_day, effects),
    ):
        if len(rows) > 1:
            # A new model explains neither the team's work nor its effect.
            marked = changes if name in ("found", "lift") else []
            gallery.draw(f"over-time-{name}", plot, pd.DataFrame(rows), changes=marked)
    pools = [p for p in summary.pools if p["event"] == summary.event and p["rate_drop"] is not None]
    totals = {
        "lists": lists,
        "people": track.people_contacted,
        "listed": sum(used["contacts"] for used in lists),
        "contacts": sum(used["contacts_made"] for used in lists),
        **{step: sum(row[step] for row in funnels) for step in ("tried", "reached")},
        # Of the lists that are measured, so that the two compare.
        "forecast": {
            name: sum(row[column] for row in effects)
            for name, column in (
                ("events", "promised"),
                ("listed", "contacts"),
                ("tried", "contacts_made"),
            )
        },
        "cost": sum(used["cost"] for used in lists),
        "other_lists": len(lists) - len(own),
        "measured": measured_total(pools, effects),
        "has_found_on_lists": any(used["expected"] is not None for used in own),
    }
    # One model's errors move every list together, so the ends of their intervals add up.
    totals |= {f"promised{end}": sum(used[f"promised{end}"] for used in own) for end in ENDS}
    return {"programme": totals}


def _list(used: Record, summary: Summary) -> Record:
    """With its funnel, and the events that its plan expected of those with a known outcome."""
    expected = None
    if used["is_counted"] and used["known_people"] and used["assumed_rate"] is not None:
        contacts = used["effect"]["contact_people"] if used["effect"] else used["known_people"]
        change = contacts * used["assumed_rate_drop"] * (1 if used["goal"] == "cause" else -1)
        expected = used["known_people"] * used["assumed_rate"] + change
    statuses = [row for row in summary.funnels if row["list_id"] == used["list_id"]]
    funnel = vars(Funnel.total(statuses)) if any(row["listed"] for row in statuses) else None
    spent = summary.track.spending.get(used["list_id"], {})
    return used | spent | {"expected": expected, "funnel": funnel}


def measured_total(pools: list[Record], effects: list[Record]) -> Record | None:
    """Events prevented among the known contacts of lists with `effects`, by each campaign's pool.

    Campaigns' errors are independent.
    """
    if not pools:
        return None
    contacts = Counter[str]()
    for row in effects:
        contacts[row["campaign"]] += row["contact_people"]
    each = [[p[f"rate_drop{end}"] * contacts[p["campaign"]] for end in ENDS] for p in pools]
    total = sum(events for events, _, _ in each)
    return {
        "events": total,
        "events_low": total - math.hypot(*(events - low for events, low, _ in each)),
        "events_high": total + math.hypot(*(high - events for events, _, high in each)),
        "contacts": contacts.total(),
    }


def champion_changes(models: list[tuple[date, str]]) -> list[date]:
    """The first day of each model after the first."""
    return sorted({day for (_, old), (day, new) in pairwise(models) if new != old})
