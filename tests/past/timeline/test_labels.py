"""Labels are found from the events, and must be those of asking about each stay and day."""

from collections import Counter
from datetime import date

import duckdb
import numpy as np
import pandas as pd
import pytest
from timelines import DAY, START, known_on, opened

from risklist.tasks.past.timeline import shards
from risklist.tasks.past.timeline.at_risk import count_days, draw_days, history_days

AS_OF = date(2023, 7, 12)


@pytest.mark.parametrize(
    ("every", "horizon_days", "of", "absent"),
    [
        ("day", 1, None, False),
        ("day", 45, "ward", False),
        ("week", 3, "ward", True),
        ("week", 20, None, True),
        ("month", 45, None, False),
    ],
)
def test_labels_of_several_stays_shared_keys_and_late_events(
    tmp_path, monkeypatch, every, horizon_days, of, absent
):
    monkeypatch.setattr(shards, "NARROW_ROWS", 2_000)
    rng = np.random.default_rng(horizon_days)
    edges = np.sort([rng.choice(200, 4, replace=False) for _ in range(30)]).reshape(60, 2)
    joined, left = (START + pd.to_timedelta(days, "D") for days in edges.T)
    stays = pd.DataFrame({"id": [f"m{n // 2}" for n in range(60)], "joined": joined, "left": left})
    stays["ward"] = rng.choice([None, *"abcdefghij"], 60)
    key, at = of or "id", START + pd.to_timedelta(rng.integers(0, 200, 90), "D")
    claims = pd.DataFrame({key: rng.choice(stays[key].dropna(), 90), "at": at})
    claims["loaded"] = at + pd.to_timedelta(rng.choice([0, 0, 0, 2, 70], 90), "D")
    tables = opened(
        tmp_path,
        {"members": stays, "claims": claims},
        data={"horizon_days": horizon_days},
        timeline={"every": every, "absent": absent, "active_days": 0, "history_from": START.date()},
        events={"claims": {"known": "loaded", "of": of}},
        sample={"controls_per_case": 10_000},
    ).tables
    counts = count_days(tables, history_days(tables, AS_OF), AS_OF)
    labelled = [count for count in counts if count.cases is not None]
    known = claims[known_on(claims, "loaded") < pd.Timestamp(AS_OF)]
    expected = []
    for stay in stays.dropna().itertuples() if of else stays.itertuples():
        times = list(known["at"][known[key] == getattr(stay, key)])
        for day in (pd.Timestamp(count.day) for count in labelled):
            if stay.joined <= day < stay.left:
                had = any(day <= time < day + horizon_days * DAY for time in times)
                expected.append((stay.id, day.date(), had != absent))

    drawn = duckdb.read_parquet(str(draw_days(tables, counts, AS_OF).file))
    assert sorted(drawn.select("entity_id, observed_at, is_case").fetchall()) == sorted(expected)
    found = Counter((day, is_case) for _, day, is_case in expected)
    assert {is_case for _, is_case in found} == {True, False}
    for count in labelled:
        assert count.cases == found[count.day, True]
        assert count.people - count.cases == found[count.day, False]
