"""Repeated people and copied rows."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scored_studies import command
from studies import CAMPAIGN, people, write_study

from risklist import CheckError, flows
from risklist.models.data.copies import find_copies
from risklist.settings.loading import load_study
from risklist.tasks.past.opening import open_past
from risklist.tasks.past.repeated_people import names_person
from risklist.tasks.train.independence import key_to_hold_out_by


def stays(**columns):
    rng = np.random.default_rng(0)
    table = {"stay_id": range(4000), "age": rng.integers(18, 90, 4000)}
    keys = {name: 1000 + rng.integers(0, values, 4000) for name, values in columns.items()}
    return pd.DataFrame(table | keys | {"y": rng.random(4000) < 0.06})


def init(folder, table, *flags):
    table.to_csv(folder / "stays.csv", index=False)
    assert command("init", folder / "stays.csv", *flags, "-o", folder / "study.toml") == 0
    return load_study(folder / "study.toml").data


@pytest.mark.parametrize(
    "name", ["patient_nbr", "student_id", "CustomerID", "member_no", "id_student", "Patient #"]
)
def test_a_name_that_is_plainly_a_persons(name):
    assert names_person(name)


@pytest.mark.parametrize("name", ["doctor_id", "customer_age", "num_patients", "member_type_id"])
def test_a_name_that_is_not(name):
    assert not names_person(name)


def test_init_sets_the_person_and_keeps_other_keys_out_of_the_numbers(tmp_path):
    table = stays(patient_nbr=900, employee_id=60, type_id=5, visit_number=9, mass_index=60)
    data = init(tmp_path, table, "--label", "y")
    assert (data.id, data.person, data.ignore) == ("stay_id", "patient_nbr", ())
    assert data.categorical == ("employee_id", "type_id")


def test_init_asks_what_another_key_is(tmp_path, capsys):
    data = init(tmp_path, stays(account_no=900, postcode=80, member=2), "--label", "y")
    assert (data.person, data.ignore, data.categorical) == (None, ("account_no",), ("postcode",))
    said, written = capsys.readouterr().out, (tmp_path / "study.toml").read_text()
    for name in ("account_no", "postcode"):
        assert f"{name} repeats. Is it a person" in said
        assert f'# person = "{name}"' in written


def test_where_each_row_is_a_person_no_other_column_is(tmp_path):
    table = stays(employee_id=900).rename(columns={"stay_id": "customer_id"})
    assert init(tmp_path, table, "--label", "y").person is None


def test_init_sets_the_person_of_a_timeline(tmp_path):
    events = pd.DataFrame({"stay_id": range(300), "day": "2024-01-13", "ward_id": [1, 2, 3] * 100})
    events.to_csv(tmp_path / "falls.csv", index=False)
    data = init(tmp_path, stays(student_id=900), "--events", tmp_path / "falls.csv")
    assert (data.person, data.ignore, data.categorical) == ("student_id", (), ("ward_id",))


def test_training_stops_until_the_study_says_what_a_repeated_person_is(plain_flows, tmp_path):
    history = people().assign(patient_nbr=np.arange(4000) % 900)
    with pytest.raises(CheckError, match=r'data\.person = "patient_nbr"'):
        flows.check(write_study(tmp_path, history, rest=CAMPAIGN))
    for answer in ('person = "patient_nbr"', 'ignore = ["patient_nbr"]'):
        flows.check(write_study(tmp_path, history, data=answer, rest=CAMPAIGN))
    # With no campaign there is no list to be on twice.
    flows.check(write_study(tmp_path, history))


@pytest.mark.parametrize("is_shared", [True, False])
def test_rows_are_held_out_by_a_key_only_if_they_share_a_label(tmp_path, is_shared):
    history = people().assign(account_no=np.arange(4000) % 800)
    if is_shared:
        history["event"] = history["event"].to_numpy()[history["account_no"]]
    study = load_study(write_study(tmp_path, history))
    run = SimpleNamespace(study=study, warn=lambda text: None)
    key = key_to_hold_out_by(run, open_past(study, tmp_path).history(None))
    assert key == ("account_no" if is_shared else None)


def test_copies_and_the_other_rows_of_their_entities_are_joined():
    digests = np.r_[np.arange(300), np.arange(30)]
    entities = np.arange(330)
    entities[299] = 300
    joined = find_copies(digests, digests < 30, entities)
    assert (joined[:30] == joined[300:]).all()
    assert joined[299] == joined[0]
    assert len(set(joined)) == 299


@pytest.mark.parametrize("kinds", [5, 300, 3000, 100_000])
def test_rows_that_are_alike_by_chance_are_not_copies(kinds):
    rng = np.random.default_rng(kinds)
    digests = rng.integers(0, kinds, 6000)
    cases = rng.random(6000) < 0.5 * (digests / kinds) ** 4
    assert find_copies(digests, cases, np.arange(6000)) is None


def test_an_entitys_own_rows_are_not_copies():
    digests = np.arange(600) // 3
    assert find_copies(digests, digests < 20, digests) is None
