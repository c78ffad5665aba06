"""Made-up timelines, and the plain pandas calculation that risklist's must equal."""

import json
from datetime import date

import numpy as np
import pandas as pd

from risklist.settings.loading import load_study
from risklist.tasks.db import connect, fetch_frame
from risklist.tasks.past.opening import open_past

START, DAY = pd.Timestamp("2023-01-01"), pd.Timedelta(days=1)
TIMELINE = {"entities": "members.csv", "enters": "joined", "leaves": "left", "predict": "claims"}
EVENTS = {
    "claims": {"source": "claims.csv", "time": "at"},
    "visits": {"source": "visits.csv", "time": "at"},
}


def made_up(seed, members=60, days=240, visits=900):
    """Many events fall at midnight or on one instant, or before entering or after leaving."""
    rng = np.random.default_rng(seed)

    def times(count, low=0, high=days):
        hours = rng.choice([0, 0, 9, 23.9999], count)
        return START + pd.to_timedelta(rng.integers(low, high, count) * 24 + hours, "h").round("s")

    ids = np.array([f"m{number:04}" for number in range(members)])
    joined = times(members, -30, days * 3 // 4).normalize()
    left = joined + pd.to_timedelta(rng.integers(1, 2 * days, members), "D")
    people = pd.DataFrame(
        {
            "id": ids,
            "joined": joined,
            "left": left.where(rng.random(members) < 0.6),
            "upgraded": times(members).where(rng.random(members) < 0.7),
            "age": rng.integers(18, 90, members),
            "plan": rng.choice(["basic", "plus"], members),
        }
    )
    busy = rng.gamma(0.7, size=members)
    seen = pd.DataFrame(
        {
            "id": rng.choice(ids, visits, p=busy / busy.sum()),
            "at": times(visits),
            "cost": np.where(rng.random(visits) < 0.1, np.nan, rng.normal(40, 60, visits).round(2)),
            "ward": rng.choice(["A&E", "day unit", "it's", None], visits, p=[0.5, 0.3, 0.15, 0.05]),
        }
    )
    twins = seen.head(visits // 10).assign(cost=seen["cost"] + 1, ward="day unit")
    seen = pd.concat([seen, twins], ignore_index=True)
    seen["loaded"] = seen["at"] + pd.to_timedelta(rng.choice([-1, 0, 0, 3, 40], len(seen)), "D")
    count = visits // 4
    claims = pd.DataFrame({"id": rng.choice(ids, count, p=busy / busy.sum()), "at": times(count)})
    return {"members": people, "visits": seen, "claims": claims}


def toml(value):
    if isinstance(value, dict):
        pairs = (f"{key} = {toml(part)}" for key, part in value.items() if part is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return str(value) if isinstance(value, date) else json.dumps(value)


def write_timeline(folder, frames, *, data=(), timeline=(), events=(), **sections):
    """Write the tables and a study. A key that is given as None is left out."""
    folder.mkdir(exist_ok=True)
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    tables = {name: EVENTS[name] for name in frames if name in EVENTS}
    study = {
        "data": {"id": "id", "horizon_days": 30} | dict(data),
        "timeline": TIMELINE | dict(timeline),
        "events": tables | {n: tables.get(n, {}) | keys for n, keys in dict(events).items()},
    } | sections
    lines = [f"{key} = {toml(value)}\n" for key, value in study.items()]
    (folder / "study.toml").write_text("".join(lines))
    return folder / "study.toml"


def opened(folder, frames, **settings):
    study = load_study(write_timeline(folder, frames, **settings))
    (folder / "scratch").mkdir(exist_ok=True)
    return open_past(study, folder / "scratch")


def rows_of(source):
    with connect(source.workspace) as con:
        return fetch_frame(con, f"from {source.relation}")[list(source.location.types)]


def known_on(events, known=None, delay_days=0):
    days = events["at"].dt.normalize() + delay_days * DAY
    return np.maximum(days, events[known].dt.normalize()) if known else days


def naive_feature(recipe, earlier, rows):
    """`earlier` pairs each row, by its index, with the events that were known before its day."""
    if recipe.category is not None:
        earlier = earlier[earlier[recipe.column] == recipe.category]
    if recipe.window_days:
        earlier = earlier[earlier["at"] >= earlier["as_of"] - recipe.window_days * DAY]
    ages = (earlier["as_of"] - earlier["at"].dt.normalize()).dt.days.groupby(level=0)
    match recipe.statistic:
        case "count":
            return ages.size().reindex(rows.index, fill_value=0)
        case "active_days":
            return ages.nunique().reindex(rows.index, fill_value=0)
        case "days_since_last":
            found = ages.min()
        case "days_since_first":
            found = ages.max()
        case "last" | "last_category":
            in_order = earlier.sort_values(["at", recipe.column])
            found = in_order.groupby(level=0)[recipe.column].last()
        case statistic:
            found = earlier.groupby(level=0)[recipe.column].agg(statistic)
    return found.reindex(rows.index, fill_value=0 if recipe.statistic == "sum" else np.nan)


def naive_labels(frames, days, *, horizon_days=30, once=False, absent=False, enters="joined"):
    """Whether each entity that is at risk on each day is a case."""
    labels, claims = {}, frames["claims"]
    everything = pd.concat([claims, frames["visits"]])
    firsts, own = everything.groupby("id")["at"].min(), dict(list(claims.groupby("id")["at"]))
    for member in frames["members"].itertuples():
        claimed, first = list(own.get(member.id, ())), firsts.get(member.id, pd.NaT)
        entered = (
            member.joined if enters else pd.NaT if first is pd.NaT else first.normalize() + DAY
        )
        for day in days:
            is_over = day >= member.left or (once and any(at < day for at in claimed))
            if entered <= day and not is_over:
                had = any(day <= at < day + horizon_days * DAY for at in claimed)
                labels[member.id, day] = had != absent
    return labels
