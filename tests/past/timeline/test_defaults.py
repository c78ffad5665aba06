"""With default settings, those listed are still at risk, and history holds what was known then."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from scored_studies import command
from timelines import DAY, known_on, made_up, naive_labels, opened, rows_of

from risklist.errors import RisklistError
from risklist.settings.loading import load_study
from risklist.tasks.past.opening import open_past
from risklist.tasks.past.timeline.calendar import covered_days, every_that_covers, observation_days

AS_OF = date(2023, 7, 12)
MIDNIGHT = pd.Timestamp(AS_OF)
ALL_ROWS = {"controls_per_case": 10_000}


@pytest.mark.parametrize(
    ("rules", "tables", "days"),
    [
        ({"absent": True}, ["claims"], 30),
        ({"absent": True, "active_days": 5}, ["claims"], 5),
        ({"active_days": 9}, ["claims", "visits"], 9),
    ],
)
def test_only_those_with_a_recent_event_are_at_risk(tmp_path, rules, tables, days):
    frames, late = made_up(7, members=40), {"claims": {}, "visits": {"known": "loaded"}}
    timeline = rules | {"every": "week", "history_from": date(2023, 1, 1)}
    past = opened(tmp_path, frames, timeline=timeline, events=late, sample=ALL_ROWS)
    events = pd.concat(frames[n].assign(known=known_on(frames[n], **late[n])) for n in tables)

    def labels(observed):
        everyone = naive_labels(frames, observed, absent="absent" in rules)
        return {
            (who, day): label
            for (who, day), label in everyone.items()
            if (
                (events.id == who) & (events["at"] >= day - days * DAY) & (events.known < day)
            ).any()
        }

    history = rows_of(past.history(AS_OF)).set_index(["id", "as_of"])[past.study.label]
    expected = labels(pd.date_range("2023-01-01", MIDNIGHT - 30 * DAY, freq="W-MON"))
    assert (history.to_dict(), len(history)) == (expected, len(expected))
    assert sorted(rows_of(past.population(AS_OF)).id) == [who for who, _ in labels([MIDNIGHT])]


def test_a_row_counts_from_the_first_midnight_at_which_it_holds(tmp_path):
    members = pd.DataFrame(
        [
            ("changes", "basic", "2023-01-15 08:00", "2023-07-12 17:00"),
            ("changes", "leaving", "2023-07-12 17:00", None),
            ("joins", "basic", "2023-07-12 00:01", None),
            ("left", "basic", "2023-01-15 08:00", "2023-07-11 23:59"),
        ],
        columns=["id", "plan", "joined", "left"],
    )
    claims = pd.DataFrame({"id": "changes", "at": ["2023-07-01", "2023-07-20"]})
    past = opened(tmp_path, {"members": members, "claims": claims})
    assert rows_of(past.population(AS_OF))[["id", "plan"]].values.tolist() == [["changes", "basic"]]
    later = rows_of(past.population(AS_OF + timedelta(days=1))).set_index("id")["plan"]
    assert later.to_dict() == {"changes": "leaving", "joins": "basic"}


@pytest.mark.parametrize(
    ("zone", "form", "suffix"),
    [
        ("Australia/Sydney", None, "parquet"),
        ("+10:00", None, "parquet"),
        ("Australia/Sydney", "%Y-%m-%dT%H:%M:%S%z", "csv"),
        ("Australia/Sydney", "%Y-%m-%d %H:%M:%S %Z", "csv"),
        ("America/Los_Angeles", "%Y-%m-%d %H:%M:%S America/Los_Angeles", "csv"),
        ("Australia/Sydney", "%Y-%m-%d %H:%M:%S %z %Z", "csv"),
        ("Australia/Sydney", "%Y-%m-%dT%H:%M:%S+10:00[Australia/Sydney]", "csv"),
        ("Australia/Sydney", "%a %b %d %H:%M:%S %z %Y", "given"),
        ("Australia/Sydney", "%Y%m%dT%H%M%S%z", "given"),
        ("Australia/Sydney", "%d/%b/%Y:%H:%M:%S %z", "given"),
        ("UTC", "%d/%m/%Y %H:%M UTC", "given"),
        ("UTC", "%d.%m.%YT%H:%M:%SZ", "given"),
    ],
)
def test_a_time_counts_by_the_day_on_its_own_clock(tmp_path, zone, form, suffix):
    times = pd.to_datetime(["2023-07-11 23:00", "2023-07-12 08:00"]).tz_localize(zone)
    claims = pd.DataFrame({"id": "a", "at": times.strftime(form) if form else times})
    read, suffix = ({"date_format": form}, "csv") if suffix == "given" else ({}, suffix)
    getattr(claims, f"to_{suffix}")(tmp_path / f"claims.{suffix}", index=False)
    events = {"claims": {"source": f"claims.{suffix}", "time": "at"}}
    timeline = dict.fromkeys(("entities", "enters", "leaves"))
    past = opened(tmp_path, {}, timeline=timeline, events=events, read=read)
    (row,) = rows_of(past.whole_population(AS_OF, ())).itertuples()
    assert (row.claims_count, row.claims_days_since_last) == (1, 1)


@pytest.mark.parametrize(
    "strays",
    [
        ["1970-01-01"],
        ["2021-03-01", "2025-01-01", "2025-06-01"],
        [str(date.today() - timedelta(days=2))],
    ],
)
def test_stray_dates_add_no_days_to_history_and_are_named(tmp_path, strays):
    frames = made_up(8)
    frames["members"]["joined"] = pd.Timestamp("2015-01-01")
    clean = opened(tmp_path / "clean", frames).history(None)
    added = pd.DataFrame({"id": "m0001", "at": pd.to_datetime(strays)})
    frames["claims"] = pd.concat([frames["claims"], added])
    history = opened(tmp_path / "strays", frames).history(None)
    assert (history.labels, history.as_of) == (clean.labels, clean.as_of)
    assert all(stray in " ".join(history.warnings) for stray in strays)


@pytest.mark.parametrize("seed", range(20))
def test_a_table_with_no_strays_keeps_its_ends_however_rare_its_events(seed):
    rng = np.random.default_rng(seed)
    days = [AS_OF + timedelta(days=int(n)) for n in rng.integers(0, 700, 30 * 2 ** (seed % 8))]
    assert covered_days(pd.Series(days).value_counts().to_dict()) == (min(days), max(days))


@pytest.mark.parametrize(("backwards", "is_refused"), [(2, False), (40, True)])
def test_stays_that_end_before_they_begin_are_counted(tmp_path, backwards, is_refused):
    frames = made_up(9)
    frames["members"].loc[: backwards - 1, "left"] = pd.Timestamp("1900-01-01")
    past, said = (
        opened(tmp_path, frames),
        f"{backwards} rows of members.csv have left before joined",
    )
    if is_refused:
        with pytest.raises(RisklistError, match=said):
            past.population(AS_OF)
    else:
        assert said in " ".join(past.population(AS_OF).warnings)


@pytest.mark.parametrize("horizon_days", [1, 6, 7, 30, 31, 90])
def test_the_days_that_init_chooses_leave_no_day_out(horizon_days):
    days = observation_days(date(2023, 1, 1), date(2025, 1, 1), every_that_covers(horizon_days))
    assert np.diff(days).max().days <= horizon_days


def test_events_on_the_31st_are_cases_in_a_first_study_and_missed_ones_are_counted(tmp_path):
    ends = pd.date_range("2023-01-01", "2023-12-31", freq="ME")
    members = pd.DataFrame(
        {"id": [f"m{n}" for n in range(400)], "joined": "2022-12-01", "left": None}
    )
    claims = pd.DataFrame({"id": members.id[:120], "at": ends.repeat(10)})
    past = opened(tmp_path, {"members": members, "claims": claims})
    assert "50 of 100 claims are no one's case" in " ".join(past.history(None).warnings)
    tables = tmp_path / "members.csv", "--events", tmp_path / "claims.csv"
    assert command("init", *tables, "-o", tmp_path / "first.toml") == 0
    history = open_past(load_study(tmp_path / "first.toml"), tmp_path / "scratch").history(None)
    assert set(rows_of(history).query("claims_within_31d").id) == set(claims.id)
    assert "no one's case" not in " ".join(history.warnings)


def test_a_cancellation_that_was_saved_twice_is_one_and_is_not_dated_by_joining(tmp_path):
    members = made_up(3)["members"][["id", "joined"]]
    members.to_csv(tmp_path / "members.csv", index=False)
    quits = members.assign(at=members.joined + 40 * DAY).iloc[[0, *range(20)]]
    quits.to_csv(tmp_path / "quits.csv", index=False)
    tables = tmp_path / "members.csv", "--events", tmp_path / "quits.csv"
    assert command("init", *tables, "-o", tmp_path / "first.toml") == 0
    study = load_study(tmp_path / "first.toml")
    assert (study.timeline.once, study.events["quits"].time) == (True, "at")
