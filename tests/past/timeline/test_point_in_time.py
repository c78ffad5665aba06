"""Properties of a timeline's features and labels, on seeded random tables."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from timelines import DAY, known_on, made_up, naive_feature, naive_labels, opened, rows_of

from risklist.tasks.past.timeline import feature_queries, shards

AS_OF = date(2023, 7, 12)
MIDNIGHT = pd.Timestamp(AS_OF)
LATENESS = [{}, {"known": "loaded"}, {"delay_days": 7}]


@pytest.mark.parametrize(("seed", "lateness"), list(enumerate(LATENESS)))
def test_features_equal_a_naive_pandas_calculation(tmp_path, seed, lateness):
    frames = made_up(seed, members=20, visits=400)
    history = opened(tmp_path, frames, events={"visits": lateness}).history(AS_OF)
    rows, members = rows_of(history), frames["members"].set_index("id")
    statistics = {recipe.statistic for recipe in history.recipes.values()}
    assert len(rows) > 30
    assert len(statistics) == 11
    earlier = {}
    for name, late in (("visits", lateness), ("claims", {})):
        pairs = rows[["id", "as_of"]].reset_index().merge(frames[name], on="id")
        earlier[name] = pairs[known_on(pairs, **late) < pairs["as_of"]].set_index("index")
    expected = {
        name: naive_feature(recipe, earlier[recipe.events], rows)
        for name, recipe in history.recipes.items()
        if recipe.events
    }
    joined, upgraded = (rows["id"].map(members[column]) for column in ("joined", "upgraded"))
    expected["days_since_joined"] = (rows["as_of"] - joined).dt.days
    passed = upgraded.where(upgraded < rows["as_of"]).dt.normalize()
    expected["days_since_upgraded"] = (rows["as_of"] - passed).dt.days
    assert expected.keys() == history.recipes.keys()
    for name, column in expected.items():
        if history.recipes[name].statistic == "last_category":
            assert list(rows[name].fillna("")) == list(column.fillna("")), name
        else:
            np.testing.assert_allclose(rows[name].astype(float), column, atol=1e-9, err_msg=name)


@pytest.mark.parametrize(
    ("rules", "every"),
    [
        ({}, "month"),
        ({"once": True}, "week"),
        ({"absent": True}, "day"),
        ({"enters": None, "once": True}, "week"),
    ],
)
def test_who_is_at_risk_and_their_labels_equal_a_naive_calculation(tmp_path, rules, every):
    frames = made_up(3, members=40)
    timeline = rules | {"every": every, "active_days": 0, "history_from": date(2023, 1, 1)}
    past = opened(tmp_path, frames, timeline=timeline, sample={"controls_per_case": 10_000})
    history = past.history(AS_OF)
    step = {"month": "MS", "week": "W-MON", "day": "D"}[every]
    labels = naive_labels(frames, pd.date_range("2023-01-01", MIDNIGHT - DAY, freq=step), **rules)
    known = {key: label for key, label in labels.items() if key[1] + 30 * DAY <= MIDNIGHT}
    found = rows_of(history).set_index(["id", "as_of"])[past.study.label]
    assert found.to_dict() == known
    assert len(found) == len(known)
    assert (history.labels.cases, history.labels.unknown) == (
        sum(known.values()),
        len(labels) - len(known),
    )
    population = rows_of(past.population(AS_OF))
    assert sorted(population["id"]) == [key[0] for key in naive_labels(frames, [MIDNIGHT], **rules)]


def with_another_future(frames, seed, lateness, day=MIDNIGHT):
    """Change, add and delete what is dated or known on or after the day, and shuffle the rest."""
    rng, other = np.random.default_rng(seed), made_up(seed + 100, members=70, visits=4000)
    changed = {}
    for name, late in (("visits", lateness), ("claims", {})):
        past = frames[name][known_on(frames[name], **late) < day]
        future = other[name][known_on(other[name], **late) >= day]
        if name == "visits":
            # Enough to make another category the commonest, and a column of numbers one of text.
            future = future.assign(ward="new wing", cost=[f"code {n}" for n in range(len(future))])
        changed[name] = pd.concat([past, future]).sample(frac=1, random_state=seed)
    members = frames["members"].copy()
    for column, first in (("upgraded", day), ("left", day + DAY), ("joined", day + DAY)):
        later = first + pd.to_timedelta(rng.choice([0, 1, 50, np.nan], len(members)), "D")
        members[column] = members[column].where(members[column] < first, later)
    newcomers = other["members"].tail(10).assign(joined=day + DAY, age="unknown", plan="new")
    return changed | {"members": pd.concat([newcomers, members])}


@pytest.mark.parametrize(("seed", "lateness"), list(enumerate(LATENESS)))
def test_nothing_on_or_after_a_day_changes_its_history_or_features(tmp_path, seed, lateness):
    frames, built = made_up(seed), []
    for name, version in (("one", frames), ("other", with_another_future(frames, seed, lateness))):
        settings = {"events": {"visits": lateness}, "sample": {"controls_per_case": 1}}
        past = opened(tmp_path / name, version, timeline={"once": seed == 2}, **settings)
        built.append((past.history(AS_OF), past.whole_population(AS_OF, ())))
    for one, other in zip(*built, strict=True):
        pd.testing.assert_frame_equal(rows_of(one), rows_of(other), check_exact=True)
        assert (one.fingerprint, one.columns) == (other.fingerprint, other.columns)
    assert built[0][0].labels == built[1][0].labels


def test_working_in_many_small_parts_changes_nothing(tmp_path, monkeypatch):
    def history(name):
        settings = {"timeline": {"entities": None, "enters": None, "leaves": None}}
        past = opened(tmp_path / name, made_up(5), sample={"controls_per_case": 1}, **settings)
        return rows_of(past.history(AS_OF))

    whole = history("whole")
    monkeypatch.setattr(shards, "NARROW_ROWS", 500)
    monkeypatch.setattr(feature_queries, "WIDE_CELLS", 4000)
    pd.testing.assert_frame_equal(history("parts"), whole, check_exact=True)


def test_the_sample_has_the_exact_size_and_is_even_over_days(tmp_path):
    frames = made_up(6, members=1500, visits=1200)
    settings = {"timeline": {"every": "week"}, "sample": {"controls_per_case": 5, "max_cases": 200}}
    past = opened(tmp_path, frames, **settings)
    history = past.history(AS_OF)
    rows = rows_of(history)
    controls = rows[~rows[past.study.label]]
    assert history.labels.cases > 200
    assert (len(rows) - len(controls), len(controls)) == (200, 1000)
    members = frames["members"]
    days = pd.date_range(rows["as_of"].min(), MIDNIGHT - 30 * DAY, freq="W-MON")
    at_risk = np.array([((members["joined"] <= d) & ~(members["left"] <= d)).sum() for d in days])
    expected = 1000 * at_risk / at_risk.sum()
    drawn = controls["as_of"].value_counts().reindex(days).to_numpy()
    assert (np.abs(drawn - expected) < 4 * np.sqrt(expected)).all()
