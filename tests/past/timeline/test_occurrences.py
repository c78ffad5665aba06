"""Rows that are scored when they happen, with the history of their patient and of their ward."""

from datetime import date, timedelta

import duckdb
import numpy as np
import pandas as pd
import pytest
from scored_studies import command
from timelines import DAY, naive_feature, opened, rows_of, write_timeline

from risklist.cli.demos.hospital import hospital
from risklist.errors import SettingsError
from risklist.models.data.features import Feature
from risklist.models.data.recipes import Recipe
from risklist.settings.loading import load_study
from risklist.tasks.past.timeline import feature_queries, shards
from risklist.tasks.runs.preflight import preflight

AS_OF = date(2024, 6, 3)
MIDNIGHT = pd.Timestamp(AS_OF)
OF_PATIENT = {"source": "stays.csv", "time": "admitted_on", "of": "patient_id"}
EVENTS = {"admissions": OF_PATIENT, "intake": OF_PATIENT | {"of": "ward", "ignore": ["age"]}}
TIMELINE = {"entities": "stays.csv", "after": "discharged_on", "predict": "admissions"}
TIMELINE |= {"enters": None, "leaves": None, "stay_days": 3, "once": True, "windows": [30]}


def made_up_stays():
    stays = hospital(count=500, until=date(2024, 12, 1))["stays"].drop(columns="discharged_to")
    rng = np.random.default_rng(0)
    stays.loc[rng.random(len(stays)) < 0.03, "patient_id"] = None
    stays.loc[rng.random(len(stays)) < 0.03, "ward"] = None
    return stays.assign(cost=rng.integers(100, 900, len(stays)))


STAYS = made_up_stays()


def past_of(folder, stays=STAYS, **timeline):
    data, sample = {"id": "stay_id", "person": "patient_id"}, {"controls_per_case": 10_000}
    settings = {"data": data, "timeline": TIMELINE | timeline, "events": EVENTS, "sample": sample}
    return opened(folder, {"stays": stays}, **settings)


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    return past_of(tmp_path_factory.mktemp("stays"), history_from=date(2023, 1, 1))


@pytest.fixture(scope="module")
def history(past):
    return past.history(AS_OF)


ADMISSIONS = {patient: list(days) for patient, days in STAYS.groupby("patient_id").admitted_on}


def admitted(stay, first, end):
    return any(first <= day < end for day in ADMISSIONS.get(stay.patient_id, ()))


def ids_in(file):
    return set(duckdb.read_parquet(str(file)).df().entity_id)


def test_who_is_at_risk_and_their_labels_equal_a_naive_calculation(past, history):
    expected = {
        (stay.stay_id, day): admitted(stay, day, day + 30 * DAY)
        for stay in STAYS.dropna(subset=["discharged_on", "patient_id"]).itertuples()
        for day in pd.date_range(stay.discharged_on + DAY, periods=3)
        if pd.Timestamp("2023-01-01") <= day <= MIDNIGHT - 30 * DAY
        and not admitted(stay, stay.discharged_on + DAY, day)
    }
    found = rows_of(history).set_index(["stay_id", "as_of"])[past.study.label]
    assert (found.to_dict(), len(found)) == (expected, len(expected))
    assert 100 < sum(expected.values()) < len(expected) / 2


def test_features_equal_a_naive_calculation_and_see_a_stays_columns_only_once_it_is_over(history):
    rows, events = rows_of(history), STAYS.rename(columns={"admitted_on": "at"})
    earlier = {}
    for key in ("patient_id", "ward"):
        pairs = rows[[key, "as_of"]].dropna().reset_index().merge(events, on=key).set_index("index")
        earlier[key, False] = pairs[pairs["at"] < pairs["as_of"]]
        earlier[key, True] = pairs[pairs["discharged_on"] < pairs["as_of"]]
    assert len(earlier["ward", False]) > len(earlier["ward", True])
    recipes = {name: recipe for name, recipe in history.recipes.items() if recipe.events}
    assert {"intake_cost_mean_30d", "admissions_count", "admissions_cost_last"} <= recipes.keys()
    for name, recipe in recipes.items():
        expected = naive_feature(recipe, earlier[recipe.of, bool(recipe.column)], rows)
        expected = expected.where(rows[recipe.of].notna())
        if recipe.statistic == "last_category":
            assert list(rows[name].fillna("")) == list(expected.fillna("")), name
        else:
            np.testing.assert_allclose(rows[name].astype(float), expected, atol=1e-9, err_msg=name)
    assert {"patient_id", "ward"}.isdisjoint(history.feature_names)


def test_deleting_every_later_row_and_fact_changes_no_feature(tmp_path, past, history, monkeypatch):
    then = STAYS[STAYS.admitted_on < MIDNIGHT].copy()
    then.loc[then.discharged_on >= MIDNIGHT, ["discharged_on", "cost"]] = None
    assert then.discharged_on.isna().any()
    people = rows_of(past.whole_population(AS_OF, ()))
    monkeypatch.setattr(shards, "NARROW_ROWS", 1500)
    monkeypatch.setattr(feature_queries, "WIDE_CELLS", 60_000)
    earlier = past_of(tmp_path, then.astype({"cost": "Int64"}), history_from=date(2023, 1, 1))
    pd.testing.assert_frame_equal(rows_of(earlier.history(AS_OF)), rows_of(history))
    pd.testing.assert_frame_equal(rows_of(earlier.whole_population(AS_OF, ())), people)


def test_a_row_with_no_key_is_scored_as_its_own_person_and_counted(past):
    stay = next(STAYS[STAYS.patient_id.isna()].dropna(subset="discharged_on").tail(1).itertuples())
    people = past.whole_population((stay.discharged_on + DAY).date(), ())
    assert pd.isna(rows_of(people).set_index("stay_id").admissions_count[stay.stay_id])
    keyless = (STAYS.patient_id.isna() & (STAYS.discharged_on <= stay.discharged_on)).sum()
    assert f"{keyless} rows of stays.csv have no patient_id" in " ".join(people.warnings)
    persons = duckdb.sql(f"select {people.person_id('patient_id')} from {people.relation}")
    assert (f"row {stay.stay_id}",) in persons.fetchall()


def test_the_end_of_stay_days_is_not_leaving_and_a_readmission_is(past):
    over = list(STAYS[STAYS.discharged_on < MIDNIGHT].itertuples())
    back = {s.stay_id for s in over if admitted(s, s.discharged_on + DAY, MIDNIGHT)}
    assert ids_in(past.gone_before(AS_OF)) == back
    soon = {s.stay_id for s in over if admitted(s, MIDNIGHT, MIDNIGHT + 30 * DAY)}
    happened = ids_in(past.what_happened(AS_OF, 30, AS_OF + timedelta(days=40)))
    assert happened & {stay.stay_id for stay in over} == soon


def test_a_flag_that_is_filled_in_later_leaks_neither_as_a_column_nor_as_an_event(tmp_path):
    days = [(stay, stay.discharged_on + DAY) for stay in STAYS.itertuples()]
    flag = [admitted(stay, day, day + 30 * DAY) for stay, day in days]
    history = past_of(tmp_path, STAYS.assign(came_back=flag)).history(AS_OF)
    assert "came_back" in history.leaks
    assert not [name for name in history.feature_names if "came_back" in name]
    assert {"age", "cost", "days_since_admitted_on"} <= set(history.feature_names)


def test_a_key_that_rows_share_also_works_with_enters(tmp_path):
    members = pd.DataFrame(
        {"id": list("abc"), "joined": "2024-01-01", "left": None, "site": [1, 1, 2]}
    )
    claims = pd.DataFrame({"place": [1, 1, 2], "at": ["2024-02-01", "2024-05-30", "2024-06-03"]})
    events = {"claims": {"of": "site", "id": "place"}}
    past = opened(tmp_path, {"members": members, "claims": claims}, events=events)
    counts = rows_of(past.whole_population(AS_OF, ())).set_index("id").claims_count
    assert counts.to_dict() == {"a": 2, "b": 2, "c": 0}


@pytest.mark.parametrize(
    ("timeline", "events", "message"),
    [
        ({"after": "dischraged_on"}, {}, "timeline.after is 'dischraged_on'.*discharged_on"),
        ({}, {"intake": OF_PATIENT | {"of": "wrad"}}, "events.intake.of is 'wrad'.*ward"),
        ({"enters": "admitted_on"}, {}, "takes the place of enters"),
        ({"after": None}, {}, "stay_days counts from timeline.after"),
    ],
)
def test_mistakes_are_named_before_any_row_is_read(tmp_path, timeline, events, message):
    settings = {"timeline": TIMELINE | timeline, "events": EVENTS | events}
    study = write_timeline(tmp_path, {"stays": STAYS}, data={"id": "stay_id"}, **settings)
    with pytest.raises(SettingsError, match=message):
        preflight(load_study(study), "train")


def test_init_recognises_stays_and_orders(tmp_path):
    STAYS.to_csv(stays := tmp_path / "stays.csv", index=False)
    assert command("init", stays, "--events", f"admissions={stays}", "-o", tmp_path / "a.toml") == 0
    study = load_study(tmp_path / "a.toml")
    assert (study.data.id, study.data.person) == ("stay_id", "patient_id")
    assert (study.timeline.after, study.timeline.every) == ("discharged_on", "day")
    assert (study.events["admissions"].time, study.events["admissions"].of) == (
        "admitted_on",
        "patient_id",
    )
    names = {"stay_id": "order_id", "patient_id": "customer_id", "admitted_on": "day"}
    orders = STAYS.rename(columns=names)[[*names.values(), "cost"]]
    orders.to_csv(tmp_path / "orders.csv", index=False)
    orders[["customer_id", "day"]][::5].to_csv(tmp_path / "returns.csv", index=False)
    tables = tmp_path / "orders.csv", "--events", tmp_path / "returns.csv"
    assert command("init", *tables, "-o", tmp_path / "b.toml") == 0
    study = load_study(tmp_path / "b.toml")
    assert (study.data.id, study.timeline.after) == ("order_id", "day")
    assert {name: e.of for name, e in study.events.items()} == dict.fromkeys(
        ("returns", "orders"), "customer_id"
    )


def test_a_reason_says_whose_history_it_is():
    recipe = Recipe("count", "returns", window_days=90, of="CustomerID")
    said = Feature(recipe.name, "number", recipe=recipe).description
    assert said == "number of the customer's returns in the last 90 days"


def test_a_row_with_no_key_has_no_outcome(tmp_path):
    past = past_of(tmp_path)
    stay = next(STAYS[STAYS.patient_id.isna()].dropna(subset="discharged_on").tail(1).itertuples())
    day = (stay.discharged_on + DAY).date()
    scored, labelled = rows_of(past.population(day)), rows_of(past.labelled_on(day, ())[0])
    assert set(labelled.stay_id) == set(scored.dropna(subset="patient_id").stay_id)
    assert ids_in(past.followed()) == set(STAYS.dropna(subset="patient_id").stay_id)


def came_back(days):
    return [
        admitted(s, s.discharged_on + DAY, s.discharged_on + (days + 1) * DAY)
        for s in STAYS.itertuples()
    ]


def test_a_later_fact_leaks_neither_when_carried_nor_through_a_condition(tmp_path):
    stays = STAYS.assign(in_a_week=came_back(7), in_a_quarter=came_back(90))
    stays["reviewed_on"] = (stays.discharged_on + 30 * DAY).where(came_back(30))
    events = {
        "admissions": OF_PATIENT,
        "failed": OF_PATIENT | {"where": "in_a_quarter"},
        "reviewed": OF_PATIENT | {"where": "reviewed_on is not null"},
        "reviews": OF_PATIENT | {"where": "reviewed_on is not null", "time": "reviewed_on"},
        "dear": OF_PATIENT | {"where": "cost > 500"},
    }
    data = {
        "id": "stay_id",
        "person": "patient_id",
        "carry": ["in_a_week"],
        "ignore": ["in_a_quarter"],
    }
    past = opened(tmp_path, {"stays": stays}, data=data, timeline=TIMELINE, events=events)
    history = past.history(AS_OF)
    assert {r.events for r in history.recipes.values()} == {None, "admissions", "reviews", "dear"}
    assert not [name for name in history.feature_names if "in_a_" in name]
    assert "The failed give no features: their where uses in_a_quarter" in " ".join(
        history.warnings
    )


def test_an_orders_total_of_its_own_lines_is_no_total_to_date(tmp_path):
    rng = np.random.default_rng(0)
    lines = STAYS.dropna().loc[lambda s: s.index.repeat(rng.integers(2, 9, len(s)))]
    lines = lines[["stay_id", "discharged_on"]].set_axis(["stay_id", "at"], axis=1)
    stays = STAYS.assign(lines=STAYS.stay_id.map(lines.stay_id.value_counts()))
    events = {"admissions": OF_PATIENT, "items": {"source": "items.csv", "time": "at"}}
    settings = {"data": {"id": "stay_id"}, "timeline": TIMELINE, "events": events}
    assert opened(tmp_path, {"stays": stays, "items": lines}, **settings).leaks() == {}


@pytest.mark.parametrize(
    ("rows", "events", "expected"),
    [
        (
            "account_id customer_id opened_on last_transaction_date",
            ["account_id closed_on"],
            (None, "opened_on", "closed_on", [None]),
        ),
        (
            "member_id club_id joined_on",
            ["member_id quit_on", "club_id held_on"],
            (None, "joined_on", "quit_on", [None, "club_id"]),
        ),
        (
            "policy_id customer_id starts_on",
            ["customer_id called_on"],
            (None, "starts_on", "called_on", ["customer_id"]),
        ),
        (
            "order_id customer_id created_at",
            ["order_id created_at refunded_on"],
            ("created_at", None, "refunded_on", [None, "customer_id"]),
        ),
        (
            "encounter_id patient_id start_date end_date",
            ["patient_id seen_on"],
            ("end_date", None, "seen_on", ["patient_id", "patient_id"]),
        ),
    ],
)
def test_init_tells_occurrences_from_tables_that_look_like_them(tmp_path, rows, events, expected):
    own, shared, *_ = rows.split()
    number = np.arange(300)
    cells = {own: number, shared: number % 100}
    files = [tmp_path / f"table{place}.parquet" for place in range(1 + len(events))]
    for file, names in zip(files, (rows, *events), strict=True):
        dates = {name: MIDNIGHT + (number + 9 * j) * DAY for j, name in enumerate(names.split())}
        pd.DataFrame({name: cells.get(name, days) for name, days in dates.items()}).to_parquet(file)
    options = "--predict", "table1", "-o", tmp_path / "first.toml"
    assert command("init", files[0], "--events", *files[1:], *options) == 0
    study = load_study(tmp_path / "first.toml")
    found = study.timeline.after, study.timeline.enters, study.events["table1"].time
    assert (study.data.id, *found, [e.of for e in study.events.values()]) == (own, *expected)


def test_an_outcome_is_that_of_the_key_that_an_entity_had_on_the_day(tmp_path):
    members = pd.DataFrame(
        [
            ("moved", "2024-01-01", "2024-03-01", 1),
            ("moved", "2024-03-01", None, 2),
            ("stayed", "2024-01-01", None, 1),
        ],
        columns=["id", "joined", "left", "site"],
    )
    claims = pd.DataFrame({"site": 1, "at": ["2024-02-10", "2024-06-10"]})
    past = opened(
        tmp_path, {"members": members, "claims": claims}, events={"claims": {"of": "site"}}
    )
    assert ids_in(past.what_happened(date(2024, 2, 1), 30, date.max)) == {"moved", "stayed"}
    assert ids_in(past.what_happened(AS_OF, 30, date.max)) == {"stayed"}
