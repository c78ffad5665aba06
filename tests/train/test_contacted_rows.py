"""Which rows of a sample a used list is taken to have contacted."""

from datetime import date

import duckdb
import pandas as pd
import pytest

from risklist import sql

DAY = date(2030, 1, 1)
# Entity 1, of person 2, was contacted.
RESULTS = """
create table lists as select 's' as study, 'L1' as list_id, 'c' as campaign,
    'plan' as plan_run_id, 'score' as scores_run_id,
    $id::text as id_column, $person::text as person_column;
create table targets as select 'plan' as run_id, 'c' as campaign, '1' as entity_id,
    '2' as person_id, 'call' as intervention;
create table list_members as select study, list_id, campaign, entity_id, person_id, intervention,
    date '2030-01-01' as listed_on, 0.1 as risk, 'contact' as arm, false as is_case
    from lists join targets using (campaign);
create table budgets as select run_id, campaign, intervention,
    1 as reach, 1 as participation, 0.5 as efficacy from targets;
create table effect_updates as select *, 0.5 as assumed from budgets limit 0;
create table models as select 'm' as model_id, 'train' as run_id;
create table samples (run_id varchar, entity_id varchar, is_case boolean);
create table runs as select unnest(['train', 'score']) as run_id, 'm' as model_id,
    'old' as source_fingerprint
"""


@pytest.mark.parametrize(
    ("then", "person", "entities"),
    [
        ({"id": "id", "person": "home"}, "Home", ["1", "3"]),
        ({"id": "id", "person": "home"}, None, ["1"]),
        ({"id": "id", "person": "street"}, "home", ["1"]),
        ({"id": "id", "person": None}, "home", ["1"]),
        ({"id": None, "person": None}, None, []),
    ],
)
def test_an_id_is_matched_only_with_ids_of_its_own_kind(tmp_path, then, person, entities):
    rows = pd.DataFrame({"entity_id": ["1", "2", "3", "4"], "person_id": ["2", None, "2", "1"]})
    file = tmp_path / "sample.parquet"
    rows.assign(observed_at=pd.Timestamp(DAY), is_case=False).to_parquet(file)
    values = {"file": str(file), "study": "s", "day": DAY, "fingerprint": "new", "days": 30}
    with duckdb.connect() as con:
        first, rest = RESULTS.split(";", 1)
        con.execute(first, then).execute(rest)
        found = con.execute(sql.load("train/contacted_rows"), values | {"person": person}).df()
    assert list(rows["entity_id"][found["place"]]) == entities
