"""What `init` makes of tables as users have them."""

import numpy as np
import pandas as pd
import pytest
from scored_studies import command

from risklist import limits
from risklist.settings.loading import load_study
from risklist.tasks.past.opening import open_past
from risklist.tasks.runs.preflight import preflight

RNG = np.random.default_rng(0)
WHO = RNG.integers(1, 121, 600)
DAYS = pd.Timestamp("2023-01-01") + pd.to_timedelta(RNG.integers(0, 300, 600), "D")


@pytest.fixture
def init(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def init_(tables, *flags):
        """The study, or None after a refusal; and what was said."""
        for name, columns in tables.items():
            pd.DataFrame(columns).to_csv(f"{name}.csv", index=False)
        first, *others = (f"{name}.csv" for name in tables)
        failed = command("init", first, *(["--events", *others] if others else []), *flags)
        said = " ".join("".join(capsys.readouterr()).split())
        return None if failed else load_study(tmp_path / "study.toml"), said

    return init_


def members(key="member_id", ids=range(1, 121)):
    return {key: ids, "joined": "2022-01-01", "age": [20 + n % 40 for n in range(len(ids))]}


@pytest.mark.parametrize(
    ("key", "own", "spell"),
    [
        ("customer_Id", "cust_id", int),
        ("id", "member_id", int),
        ("member_no", "who", "M{}".format),
        ("member_no", "who", lambda number: number * 7919),
    ],
)
def test_an_id_is_found_under_another_name(init, key, own, spell):
    # Its own id and the quantity are among the members' numbers too.
    visits = {"id": range(1, 601), "qty": WHO % 5 + 1, own: [*map(spell, WHO)], "day": DAYS}
    study, said = init({"members": members(key, [*map(spell, range(1, 121))]), "visits": visits})
    assert (study.data.id, study.events["visits"].id, study.events["visits"].of) == (key, own, None)
    assert f"{own} is taken for {key}" in said
    assert "Only" not in said


def test_a_code_that_is_named_like_the_entities_is_not_their_id(init):
    quits = {"id": range(1, 121, 3), "member_type_id": [1, 2] * 20, "day": DAYS[:40]}
    study, _ = init({"members": members("id"), "quits": quits})
    assert (study.data.id, study.events["quits"].id) == ("id", None)


def test_small_numbers_alone_join_nothing_and_the_advice_works(init):
    tables = {"members": members(), "visits": {"who": WHO, "minutes": WHO[::-1], "day": DAYS}}
    assert "--id, once for each name" in init(tables)[1]
    study, _ = init(tables, "--id", "member_id", "--id", "who")
    assert (study.data.id, study.events["visits"].id) == ("member_id", "who")


def test_entities_that_lack_most_of_the_events_ids_are_reported(init):
    visits = {"member_id": np.arange(600) % 120 + 1, "day": DAYS}
    _, said = init({"members": members(ids=range(1, 41)), "visits": visits})
    assert "Only 33.3% of the ids in the visits are in members.csv" in said


def test_accounts_and_day_numbers_are_not_summed_and_stop_nothing(init):
    visits = {
        "member_id": WHO,
        "at": (DAYS - pd.Timestamp(0)) // pd.Timedelta("1s"),
        "first_sold_date": 40_000 + WHO,
        "due": np.where(WHO % 3, "45123", DAYS.strftime("%Y-%m-%d")),
        "account_to": WHO[::-1] + 1000,
        "payee": RNG.integers(0, 10**8, 120)[WHO - 1],
        "price": RNG.integers(100, 999, 600) * 100_000,
        "bytes": RNG.lognormal(18, 2, 600).astype(int)[WHO],
    }
    study, _ = init({"members": members(), "visits": visits}, "--date-format", "%s")
    events = study.events["visits"]
    assert events.time == "at"
    assert {*events.ignore} == {"first_sold_date", "due", "account_to", "payee"}


def test_a_table_with_day_numbers_and_too_many_columns_gives_a_study_that_runs(
    init, monkeypatch, tmp_path
):
    monkeypatch.setattr(limits, "FEATURES", 3)
    table = {"id": range(600), "y": WHO % 10 == 0, "due": np.where(WHO % 3, "13/01/2024", "45123")}
    for place, filled in enumerate([0.5, 1, 0.2, 0.9, 0.8]):
        table[f"x{place}"] = np.where(RNG.random(600) < filled, RNG.random(600), np.nan)
    study, said = init({"members": table}, "--label", "y")
    assert (study.data.features, study.data.ignore) == (("x1", "x3", "x4"), ("due",))
    assert "at most 3 features" in said
    preflight(study, "train")
    assert open_past(study, tmp_path).history(None).feature_names == study.data.features


def test_a_timelines_wide_entities_keep_their_fullest_columns(init, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "FEATURES", 6)
    wide = {"member_id": range(1, 121), "joined": "2022-01-01"}
    for place, filled in enumerate([0.5, 1, 0.2, 0.9, 0.8, 0.3, 0.4]):
        wide[f"x{place}"] = np.where(RNG.random(120) < filled, RNG.random(120), np.nan)
    study, _ = init({"members": wide, "visits": {"member_id": WHO, "day": DAYS}})
    assert {*study.data.ignore} == {"x0", "x2", "x5", "x6"}
    names = open_past(study, tmp_path).history(None).feature_names
    assert (len(names), names[:3]) == (6, ("x1", "x3", "x4"))
    assert any(name.startswith("visits_") for name in names)


def test_people_who_were_loaded_twice_are_not_taken_for_rows_without_an_id(init):
    table = pd.DataFrame({"member_id": range(600), "x": WHO, "y": WHO % 10 == 0})
    twice = pd.concat([table, table[:50]])
    study, said = init({"members": twice}, "--label", "y")
    assert study is None
    assert "50 rows of members.csv are copies of another, with the same member_id" in said
    assert init({"members": twice.drop(columns="member_id")}, "--label", "y")[0]
