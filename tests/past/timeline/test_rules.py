"""The stated rules at the edges of a day, and what is said of doubtful tables."""

from datetime import date, timedelta

import pandas as pd
import pytest
from timelines import made_up, opened, rows_of, write_timeline

from risklist import limits
from risklist.errors import RisklistError, SettingsError
from risklist.models.data.features import Feature
from risklist.models.data.recipes import Recipe
from risklist.settings.loading import load_study
from risklist.settings.study import Drift
from risklist.tasks.checks.stalls import stall_checks
from risklist.tasks.past.rows import Silence
from risklist.tasks.past.timeline.at_risk import last_labelled_day
from risklist.tasks.past.timeline.calendar import Activity, Arrival, default_day
from risklist.tasks.past.timeline.feature_set import is_offered
from risklist.tasks.past.timeline.table_checks import doubts_of_default_day

DAY = date(2023, 3, 1)


def table(text):
    header, *lines = (line.strip().split(",") for line in text.strip().splitlines())
    return pd.DataFrame(lines, columns=header)


@pytest.fixture(scope="module")
def edges(tmp_path_factory):
    members = table("""id,joined,left
        midnight,2023-01-01,
        zones,2023-01-01,
        ties,2023-01-01,
        early,2023-03-01,
        late,2023-03-02,
        gone,2023-01-01,2023-03-01
        going,2023-01-01,2023-03-02
        back,2023-01-01,2023-02-01
        back,2023-02-20,""")
    visits = table("""id,at,cost
        midnight,2023-02-28 23:59:59,1
        midnight,2023-03-01 00:00:00,2
        midnight,2023-02-22 00:00:00,4
        midnight,2023-02-21 23:59:59,8
        zones,2023-03-01T00:30:00+01:00,1
        zones,2023-02-28T23:30:00-01:00,2
        ties,2023-02-27 09:00:00,9
        ties,2023-02-27 10:00:00,5
        ties,2023-02-27 10:00:00,3
        early,2022-12-01,7
        back,2023-02-10,6
        stranger,2023-02-10,6
        ,2023-02-10,6""")
    claims = table("""id,at
        ties,2023-01-01
        midnight,2023-03-01 00:00:00
        zones,2023-03-31 00:00:00
        ties,2023-03-30 23:59:59
        going,2023-03-15""")
    frames = {"members": members, "visits": visits, "claims": claims}
    return opened(tmp_path_factory.mktemp("edges"), frames)


@pytest.fixture(scope="module")
def population(edges):
    return edges.whole_population(DAY, ())


@pytest.fixture(scope="module")
def people(population):
    return rows_of(population).set_index("id")


def test_one_is_at_risk_on_the_day_of_entering_and_not_on_that_of_leaving(people):
    assert sorted(people.index) == ["back", "early", "going", "midnight", "ties", "zones"]
    assert people["days_since_joined"][["early", "back"]].tolist() == [0, 9]
    assert not [name for name in people if "left" in name]


def test_midnight_belongs_to_the_day_that_it_begins(people):
    row = people.loc["midnight"]
    assert (row["visits_cost_sum"], row["visits_cost_sum_7d"]) == (1 + 4 + 8, 1 + 4)
    assert row["visits_days_since_last"] == 1


def test_a_time_with_an_offset_counts_by_its_day_as_written(people):
    assert people.loc["zones", "visits_cost_sum"] == 2


def test_events_of_one_day_all_count_and_of_one_instant_the_greatest_is_last(people):
    names = ["visits_count", "visits_active_days", "visits_cost_last"]
    assert people.loc["ties", names].tolist() == [3, 1, 5]


def test_events_before_entering_or_between_stays_give_features(people):
    assert people["visits_cost_sum"][["early", "back"]].tolist() == [7, 6]


def test_the_horizon_holds_its_first_midnight_and_events_after_leaving_but_not_its_end(edges):
    rows = rows_of(edges.history(date(2023, 4, 1)))
    cases = rows[(rows["as_of"] == pd.Timestamp(DAY)) & rows[edges.study.label]]
    assert sorted(cases["id"]) == ["going", "midnight", "ties"]


def test_a_label_is_unknown_until_its_horizon_has_passed(edges):
    assert last_labelled_day(edges.tables, date(2023, 3, 31)) == DAY
    assert last_labelled_day(edges.tables, date(2023, 3, 30)) < DAY


def test_labels_stop_where_a_stalled_table_of_predicted_events_does(edges):
    assert last_labelled_day(edges.tables, date(2024, 1, 1)) == date(2023, 4, 1) - timedelta(
        days=30
    )


def test_rows_that_are_left_out_are_counted(population):
    said = " ".join(population.warnings)
    assert "1 of the 13 visits in visits.csv have no id" in said
    assert "1 visits (10%) have an id that is not in members.csv" in said


def test_the_default_day_follows_the_last_event_and_is_doubted_if_long_ago(edges):
    assert edges.tables.default_day == date(2023, 4, 1)
    assert not list(doubts_of_default_day(edges.tables, date(2023, 4, 20)))
    assert "91 days ago" in next(doubts_of_default_day(edges.tables, date(2023, 7, 1)))


def test_an_event_dated_in_the_future_does_not_move_the_default_day():
    table = Activity(Arrival(day, day, 1) for day in (DAY, date(2099, 1, 1)))
    assert default_day([table], date(2023, 3, 9)) == date(2023, 3, 2)
    assert default_day([table], DAY) == DAY


def test_a_day_with_no_one_at_risk_suggests_another(edges):
    with pytest.raises(RisklistError, match=r"No one is at risk on 2022-06-01.*--as-of 2023-01-01"):
        edges.population(date(2022, 6, 1))


def test_a_model_gets_its_features_whichever_categories_are_common_by_then(tmp_path):
    frames = made_up(1)
    frames["visits"].loc[frames["visits"]["ward"] == "it's", "ward"] = "A&E"
    recipe = Recipe("count", "visits", "ward", "it's", 30)
    past = opened(tmp_path, frames)
    rows = rows_of(past.population(DAY, [Feature(recipe.name, "number", recipe=recipe)]))
    assert len(rows) > 10
    assert (rows["visits_ward_it_s_count_30d"] == 0).all()


def test_one_source_serves_several_kinds_of_event_and_a_stall_shows(tmp_path):
    frames = made_up(2)
    visits = frames["visits"]
    where = "cost > 50 and \"at\" < '2023-02-01'"
    dear = {"source": "visits.csv", "time": "at", "where": where}
    past = opened(tmp_path, frames, events={"dear": dear}, data={"carry": ["dear_count_45d"]})
    built = past.population(DAY)
    rows = rows_of(built).set_index("id")
    chosen = visits[
        (visits["cost"] > 50) & visits["at"].between("2023-01-15", "2023-02-01", "left")
    ]
    expected = chosen["id"].value_counts().reindex(rows.index, fill_value=0)
    assert expected.sum() > 5
    assert rows["dear_count_45d"].tolist() == expected.tolist()
    assert [silence.events for silence in built.silences if silence.times_usual > 1] == ["dear"]


@pytest.mark.parametrize(
    ("times_usual", "is_steady", "may_fail", "outcome"),
    [
        (1, True, True, None),
        (2, True, True, "warn"),
        (4, True, True, "fail"),
        (4, False, True, "warn"),
        (4, True, False, "warn"),
    ],
)
def test_a_long_stall_of_a_steady_table_stops_scoring(times_usual, is_steady, may_fail, outcome):
    silence = Silence("visits", times_usual, is_steady, "")
    (check,) = stall_checks(Drift(), [silence], may_fail=may_fail)
    assert (check.severity if check.observed > check.high else None) == outcome


def test_features_stay_within_the_limit_and_what_is_left_out_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FEATURES", 20)
    frames = made_up(3, members=120)
    frames["members"]["name"] = [f"Member no. {number}" for number in range(120)]
    history = opened(tmp_path, frames).history(date(2023, 7, 1))
    assert len(history.feature_names) == 20
    assert {"age", "visits_days_since_last", "visits_count_90d"} <= set(history.feature_names)
    said = " ".join(history.warnings)
    assert "features are left out to stay within 20" in said
    assert "name is left out" in said


def test_a_misspelt_column_to_ignore_is_refused(tmp_path):
    past = opened(tmp_path, made_up(4), data={"ignore": ["plam", "cost"]})
    with pytest.raises(SettingsError, match=r"^data.ignore is 'plam'.*plan.{,3}$"):
        past.population(DAY)


def test_a_model_that_used_a_column_that_is_now_ignored_is_ruled_out(tmp_path):
    study = load_study(write_timeline(tmp_path, made_up(4), events={"visits": {"ignore": "cost"}}))
    assert is_offered(study, Recipe("count", "visits", "ward", "A&E"))
    assert not is_offered(study, Recipe("sum", "visits", "Cost"))
    assert not is_offered(study, Recipe("count", "calls"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data": {"history": "a.csv"}}, "remove data.history"),
        ({"data": {"horizon_days": None}}, "needs data.horizon_days"),
        ({"data": {"id": None}}, "needs data.id"),
        ({"timeline": {"predict": "claim"}}, r"needs an \[events.claim\] section.*claims"),
        ({"timeline": {"entities": None}}, "columns of timeline.entities"),
        ({"events": {"visits": {"dealy_days": 1}}}, "visits.dealy_days is not.*delay_days"),
        ({"events": {"visits": {"time": None}}}, "events.visits.time is required"),
    ],
)
def test_mistakes_in_the_settings_are_named(tmp_path, settings, message):
    with pytest.raises(SettingsError, match=message):
        load_study(write_timeline(tmp_path, made_up(0, visits=20), **settings))


@pytest.mark.parametrize(
    ("recipe", "name", "description"),
    [
        (
            Recipe("days_since_last", "submissions"),
            "submissions_days_since_last",
            "days since last submission",
        ),
        (
            Recipe("count", "claims", window_days=30),
            "claims_count_30d",
            "number of claims in the last 30 days",
        ),
        (
            Recipe("last", "deliveries", "days_late"),
            "deliveries_days_late_last",
            "days late of last delivery",
        ),
        (
            Recipe("mean", "orders", "price", None, 90),
            "orders_price_mean_90d",
            "average price of orders in the last 90 days",
        ),
    ],
)
def test_features_have_names_and_descriptions(recipe, name, description):
    assert (recipe.name, Feature(name, "number", recipe=recipe).description) == (name, description)
