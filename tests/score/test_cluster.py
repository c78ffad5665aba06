import pickle

import pytest

from risklist import RisklistError
from risklist.tasks.db import Workspace, connect, fetch_all
from risklist.tasks.runs.redaction import public_message
from risklist.tasks.score.batches import cluster


def test_a_cell_in_a_workers_error_reaches_the_caller_and_no_log(tmp_path):
    def work(cells):
        with connect(Workspace(tmp_path, tmp_path)) as con:
            return fetch_all(con, "select $cell::tinyint", cell=cells[0])

    sent = pickle.dumps(cluster._on_worker(tmp_path, work, [19540321]))
    with pytest.raises(RisklistError, match="19540321") as refusal:
        cluster._or_raise(pickle.loads(sent))
    assert "19540321" not in public_message(refusal.value)
