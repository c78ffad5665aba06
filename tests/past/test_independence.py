"""Repeated people and copied rows."""

import numpy as np
import pandas as pd
import pytest

from risklist.models.data.copies import find_copies
from risklist.settings.study import ReadOptions
from risklist.tasks.past.surveys.table_survey import survey


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_repeated_id_is_named_only_if_its_rows_share_a_label(tmp_path, is_shared):
    rng = np.random.default_rng(0)
    visits = pd.DataFrame({"visit_id": range(4000), "clinic_id": rng.integers(0, 200, 4000)})
    visits["patient"] = visits.visit_id % 800
    label = rng.random(4000) < 0.06
    visits["y"] = label[visits.patient] if is_shared else label
    visits.to_parquet(tmp_path / "visits.parquet")
    found = survey(str(tmp_path / "visits.parquet"), None, ReadOptions(), "y", None)
    assert found.id == "visit_id"
    assert (found.person and found.person[0]) == ("patient" if is_shared else None)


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
