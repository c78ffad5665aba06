"""A programme that began on schema 1 carries on."""

import json

import duckdb
import numpy as np
import pytest
from released import read, released_study
from scored_studies import command, latest, risks, targets
from studies import query

from risklist import flows

pytestmark = pytest.mark.usefixtures("prefect_api")


@pytest.fixture
def study(tmp_path):
    return released_study(tmp_path)


def test_the_releases_lists_get_their_outcomes_and_cool_the_next_one(study):
    february, listed = targets(study), query(study, "from risklist.targets").entity_id
    january_effect = query(study, "from risklist.effects where scope = 'run'")

    flows.outcomes(study, "outcomes-2026-02-02.csv", list_id="L2")
    effects = latest(study, "effects").set_index("scope")
    events = read(study, "outcomes-2026-02-02.csv").set_index("id").event[february.entity_id]
    contact_events = events[(february.arm == "contact").to_numpy()].sum()
    assert effects.contact_events["run"] == contact_events
    assert effects.contact_events["pooled"] == contact_events + january_effect.contact_events[0]

    flows.score(study)
    released = read(study, "risks.csv").set_index("id").logistic
    np.testing.assert_allclose(risks(study)[released.index], released, rtol=1e-12)
    assert command("plan", study, "--as-of", "2026-03-02") == 0
    assert len(targets(study)) >= 100
    assert not targets(study).entity_id.isin(listed).any()


def test_built_in_models_are_plain_data(study):
    flows.train(study)
    models = query(study, "from risklist.models")["model"]
    assert len(models) == 4
    for text in models:
        assert json.loads(text)
        assert "skops" not in text


def test_a_newer_file_is_refused_and_left_alone(study, capsys):
    with duckdb.connect(study.with_name("results.duckdb")) as con:
        con.execute("insert into risklist.schema_version values (99, now())")
    before = study.with_name("results.duckdb").read_bytes()
    for name in ("show", "score"):
        assert command(name, study) == 1
        assert "from a newer release" in capsys.readouterr().err
    assert study.with_name("results.duckdb").read_bytes() == before
