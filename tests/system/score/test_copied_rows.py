"""Equal rows in a study that names no id."""

import pandas as pd
import pytest
from studies import people, query, write_study

from risklist import CheckError, flows

pytestmark = pytest.mark.usefixtures("plain_flows")


def test_equal_rows_are_other_people_unless_an_id_says_otherwise(tmp_path):
    # Those who never ordered are all alike, and the model learns from education_num.
    rows = people(1500).drop(columns="bmi").rename(columns={"id": "order_no"})
    rows = rows.assign(order_no=rows.index + 1, education_num=rows.index % 16)
    study = write_study(tmp_path, pd.concat([rows, rows[:30]]), data='population = "today.csv"')
    text = study.read_text().replace('id = "id"', 'ignore = ["order_no"]')
    study.write_text(text + '[checks.drift]\npopulation_size = "off"\n')
    rows.to_csv(today := tmp_path / "today.csv", index=False)
    with pytest.raises(CheckError, match=r"30 rows of history.parquet are copies.* order_no"):
        flows.train(study)
    rows.to_parquet(tmp_path / "history.parquet")
    flows.train(study)
    pd.concat([rows, rows[:7]]).to_csv(today, index=False)
    with pytest.raises(CheckError, match=r"7 rows of today.csv are copies"):
        flows.score(study)
    never = rows.iloc[[0] * 50].assign(order_no=0)
    for honest in (pd.concat([rows, never]), rows.iloc[[1, 2, 3, 3]].drop(columns="order_no")):
        honest.to_csv(today, index=False)
        flows.score(study)
        assert len(query(study, "from risklist.latest_scores")) == len(honest)
