"""A members' table that holds today's state, beside columns that were always true."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from scored_studies import command
from timelines import DAY, START, opened

from risklist.errors import SettingsError
from risklist.models.data.hindsight import Ending, grows_until_the_end, marks_the_ended
from risklist.settings.loading import load_study

DAYS, MEMBERS = 500, 2500
HONEST = {"keenness", "trial", "age", "number", "days_since_joined", "days_since_upgraded"}
HONEST |= {"days_since_gave_notice", "days_since_first_visit"}
LEAKS = {"status", "reason", "tenure", "paid", "visits_so_far", "days_away"}
LEAKS |= {"days_since_last_visit", "days_since_last_billed"}


def gym():
    """Keenness and being on trial are strong: together they give a monthly ROC AUC near 0.9."""
    rng = np.random.default_rng(0)
    joined = np.sort(rng.integers(-200, DAYS - 30, MEMBERS))
    keen, on_trial = rng.normal(size=MEMBERS), rng.random(MEMBERS) < 0.1
    start = np.maximum(joined, 0)
    quit_ = start + rng.exponential(1200 * np.exp(1.5 * keen - 3 * on_trial)).astype(int)
    has_quit, end = quit_ < DAYS, np.minimum(quit_, DAYS)
    ids = np.array([f"m{n}" for n in range(MEMBERS)])
    who = np.repeat(np.arange(MEMBERS), rng.poisson(0.08 * np.exp(0.4 * keen) * (end - start)))
    at = START + (start[who] + rng.random(len(who)) * (end - start)[who]).astype(int) * DAY
    visits = pd.DataFrame({"id": ids[who], "at": at})
    seen = visits.groupby("id")["at"].agg(["size", "min", "max"]).reindex(ids)

    def day(days, where=True):
        return pd.Series(START + days * DAY).where(np.broadcast_to(where, MEMBERS))

    members = {
        "id": ids,
        "joined": day(joined),
        "keenness": keen.round(2),
        "trial": np.where(on_trial, "trial", "full"),
        "age": rng.integers(18, 80, MEMBERS),
        "number": np.arange(MEMBERS) // 10,
        "upgraded": day(rng.integers(start, end + 1), rng.random(MEMBERS) < 0.5),
        "gave_notice": day(quit_ - 14, has_quit),
        "first_visit": seen["min"].to_numpy(),
        "status": np.where(has_quit ^ (rng.random(MEMBERS) < 0.01), "B", "A"),
        "reason": np.where(has_quit, rng.choice(["price", "moved", None], MEMBERS), None),
        "tenure": (end - joined) // 30,
        "paid": ((end - joined) * rng.uniform(0.5, 2, MEMBERS)).round(2),
        "visits_so_far": seen["size"].fillna(0).to_numpy(),
        "days_away": (START + DAYS * DAY - seen["max"]).dt.days.to_numpy(),
        "last_visit": seen["max"].to_numpy(),
        "last_billed": day(end - (end - joined) % 30),
    }
    claims = pd.DataFrame({"id": ids, "at": day(np.minimum(quit_, DAYS))})[has_quit]
    return {"members": pd.DataFrame(members), "visits": visits, "claims": claims}


TABLES, ONCE = gym(), {"leaves": None, "once": True}


@pytest.mark.parametrize("as_of", [None, date(2023, 9, 1)])
def test_columns_that_know_the_future_are_left_out_and_honest_ones_stay(tmp_path, as_of):
    history = opened(tmp_path, TABLES, timeline=ONCE).history(as_of)
    assert {name for name in history.feature_names if "visits_" not in name} == HONEST
    assert history.leaks.keys() >= LEAKS
    assert "visits_so_far" not in history.feature_names
    (said,) = (text for text in history.warnings if "future" in text)
    assert "status (it shows who later has claims)" in said


def test_they_are_found_where_the_event_is_to_stop_coming(tmp_path):
    timeline = {"leaves": None, "predict": "visits", "absent": True}
    leaks = opened(tmp_path, TABLES, timeline=timeline).leaks()
    assert leaks.keys() >= {
        "status",
        "tenure",
        "paid",
        "visits_so_far",
        "last_visit",
        "last_billed",
    }
    assert leaks.keys().isdisjoint(["keenness", "trial", "age", "number", "upgraded"])


def test_only_fixed_vouches_for_a_column(tmp_path):
    data, timeline = {"features": ["age", "status", "tenure"]}, ONCE | {"fixed": ["Tenure"]}
    history = opened(tmp_path, TABLES, data=data, timeline=timeline).history(None)
    assert history.feature_names == ("age", "tenure")
    ruled = opened(tmp_path, TABLES, timeline=ONCE, model={"candidates": [{"rank_by": "paid"}]})
    with pytest.raises(SettingsError, match="rank_by is 'paid', which knows the future"):
        ruled.history(None)


def test_init_shows_what_it_left_out(tmp_path, capsys):
    opened(tmp_path, TABLES, timeline=ONCE)
    members, *events = (tmp_path / f"{name}.csv" for name in TABLES)
    study = tmp_path / "first.toml"
    assert command("init", members, "--events", *events, "--predict", "claims", "-o", study) == 0
    assert {"status", "tenure", "last_visit"} <= set(load_study(study).data.ignore)
    assert "tenure is left out: it grows until someone has claims" in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(12))
def test_strength_alone_is_no_sign_of_hindsight(seed):
    rng = np.random.default_rng(seed)
    watched = rng.integers(5 if seed % 2 else 499, 500, 4000).astype(float)
    level, group = rng.normal(size=4000), (rng.random(4000) < 0.15) * 1.0
    lasted = np.floor(rng.exponential(2000 / np.exp((1 + seed % 3) * level + 4 * group)))
    ending = Ending(np.zeros(4000), watched, np.where(lasted < watched, lasted, np.nan))
    assert not marks_the_ended(level, False, ending)
    assert not marks_the_ended(group, True, ending)
    assert not grows_until_the_end(50 - 10 * level, ending)
    assert marks_the_ended(ending.has_ended * 1.0, True, ending)
    assert grows_until_the_end(np.fmin(lasted, watched) * rng.uniform(1, 3, 4000), ending)


def test_a_plan_too_new_for_anyone_to_have_ended_is_no_status():
    rng = np.random.default_rng(0)
    watched = np.r_[rng.integers(30, 300, 2000), np.full(400, 1)]
    # Later entrants end sooner, as they do when the rate has risen.
    lasted = np.floor(rng.exponential(5 * watched))
    is_old = np.arange(2400) < 2000
    ending = Ending(np.zeros(2400), watched, np.where(is_old & (lasted < watched), lasted, np.nan))
    assert not marks_the_ended(is_old * 1.0, True, ending)


def club(*, since=-200, lasts=1200, others_last=10**7):
    """Members join from day `since`, and the tables begin on day 0. Some close with no claim."""
    rng = np.random.default_rng(1)
    joined, keen = rng.integers(since, DAYS - 5, MEMBERS), rng.normal(size=MEMBERS)
    has_loan = rng.random(MEMBERS) < np.where(joined < np.median(joined), 0.7, 0.4)
    quit_ = joined + rng.exponential(np.where(has_loan, lasts / 2, 1e8) * np.exp(keen)).astype(int)
    end = np.minimum(quit_, joined + rng.exponential(others_last, MEMBERS).astype(int)).clip(
        max=DAYS
    )
    who = np.repeat(np.arange(MEMBERS), rng.poisson(0.08 * np.exp(0.4 * keen) * (end - joined)))
    at = np.floor(joined[who] + rng.random(len(who)) * (end - joined)[who]).astype(int)
    words = rng.integers(0, 3, MEMBERS) + 3 * (end < DAYS)
    members = {
        "id": np.arange(MEMBERS),
        "joined": START + joined * DAY,
        "left": np.where(end < DAYS, (START + end * DAY).astype("M8[D]").astype(str), "9999-12-31"),
        "keenness": keen,
        "has_loan": has_loan,
        "is_active": end == DAYS,
        "status": np.array(["new", "frozen", "full", "moved", "lapsed", "quit"])[words],
        "tenure": (end - joined) // 30,
        "recent": np.bincount(who[at >= DAYS - 90], minlength=MEMBERS),
    }
    claims = pd.DataFrame({"id": members["id"], "at": START + end * DAY})
    return {
        "members": pd.DataFrame(members),
        "visits": pd.DataFrame({"id": who, "at": START + at * DAY})[at >= 0],
        "claims": claims[(quit_ == end) & (end >= 0) & (end < DAYS)],
    }


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("rare", {"lasts": 90_000}),
        ("left before the events", {"since": -1500}),
        ("left before the events, no visits", {"since": -1500}),
        ("most close otherwise, no visits", {"lasts": 6000, "others_last": 1200}),
        ("leaves in 9999", {"lasts": 6000, "others_last": 1200}),
        ("claims recur", {}),
    ],
)
def test_a_status_is_found_however_people_leave(tmp_path, kind, shape):
    tables, timeline, expected = club(**shape), dict(ONCE), {"is_active", "status", "tenure"}
    if kind == "rare":
        assert 12 <= len(tables["claims"]) < 30
    if kind == "claims recur":
        tables["claims"], timeline["once"] = tables["visits"][::50], False
    if kind == "leaves in 9999":
        timeline["leaves"] = "left"
    else:
        del tables["members"]["left"]
    if "no visits" in kind:
        del tables["visits"], tables["members"]["recent"]
    else:
        expected.add("recent")
    assert opened(tmp_path, tables, timeline=timeline).leaks().keys() == expected
