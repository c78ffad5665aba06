"""Events that were loaded twice, or spelt in two ways, give the features of tidy ones."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from timelines import made_up, opened, rows_of

from risklist.models.data.features import Feature
from risklist.models.data.recipes import Recipe
from risklist.tasks.sources.identity import repeated_rows

AS_OF = date(2023, 7, 12)
CODES = [f"R-{number:04}" for number in range(60)]


def features(people):
    return rows_of(people).sort_values("id", ignore_index=True)


@pytest.mark.parametrize(
    ("columns", "repeats"),
    [
        ({"event_id": [1, 2, 2, 2, 3], "cost": [5, 6, 6, 6, 6]}, ("event_id", 2)),
        ({"event_id": ["a", "a", None, None, "b"]}, ("event_id", 1)),
        ({"refund_id": ["r", None, None], "TicketNo": [1, 2, 2]}, ("TicketNo", 1)),
        ({"receipt": [*CODES, *CODES[:7]]}, ("receipt", 7)),
        ({"invoice_no": [1, 1, 2, 2], "item": ["a", "a", "a", "b"]}, None),
        ({"invoice_no": [1, 1, *range(2, 90), 89], "cost": [*[5] * 90, 6]}, None),
        ({"event_id": [1, 1], "loaded": ["2023-05-01", "2023-05-02"]}, None),
        ({"cost": [5, 5, 6]}, None),
        ({"cost": [*range(100), 5]}, None),
        ({"receipt": [*range(40_001_000, 40_001_060), 40_001_000]}, ("receipt", 1)),
        ({"bytes": [*range(10**6, 10**8, 10**6), 10**6]}, None),
        ({"second": [*range(1_711_800_000, 1_711_800_060), 1_711_800_000]}, None),
        ({"heat_index": [*np.arange(60) / 7, 1 / 7]}, None),
        ({"voucher_no": ["v", "v", *[None] * 20], "cost": [5, 5, *range(20)]}, None),
        ({"store_id": [1, 2] * 20}, None),
        ({"event_id": [1, 1, 2, "NA", "NA"], "cost": [5, 5, 5, 6, 7]}, ("event_id", 1)),
        ({"order_no": [0, 0, 0, *range(1, 60)]}, None),
        # Pages of a session, and then three exports that each begin again from the start.
        ({"session_id": np.arange(200).repeat(np.arange(200) % 4 + 1)}, None),
        ({"event_id": [*range(60), *range(120), *range(180)]}, ("event_id", 180)),
    ],
)
def test_equal_rows_are_one_only_by_an_id_of_their_own(tmp_path, monkeypatch, columns, repeats):
    monkeypatch.setattr(repeated_rows, "FIRST_CELLS", 10)
    frames = made_up(0, members=5, visits=20)
    frames["visits"] = pd.DataFrame(columns).assign(id="m0001", at="2023-03-01")
    table = opened(tmp_path, frames).tables.events["visits"]
    assert (table.repeats and (table.repeats.column, table.repeats.rows)) == repeats
    assert table.activity.events == len(frames["visits"]) - (repeats[1] if repeats else 0)


def test_exports_that_overlap_and_spell_loosely_give_the_tidy_features(tmp_path):
    frames = made_up(0)
    tidy = frames["visits"] = frames["visits"].assign(visit_id=lambda rows: rows.index)
    chosen = {"where": "cost > 0"}
    expected = opened(tmp_path / "tidy", frames, events={"visits": chosen})
    respell = np.random.default_rng(0).choice(
        [str, str, str, str.swapcase, " {} ".format, "{}\r".format], len(tidy)
    )
    wards = [how(w) if pd.notna(w) else None for how, w in zip(respell, tidy["ward"], strict=True)]
    (tmp_path / "parts").mkdir()
    tidy.assign(ward=wards)[:700].to_parquet(tmp_path / "parts/a.parquet")
    tidy.assign(ward=wards)[400:].to_parquet(tmp_path / "parts/b.parquet")
    past = opened(tmp_path, frames, events={"visits": chosen | {"source": "parts"}})
    people = past.whole_population(AS_OF, ())
    assert "visits_ward_A_E_count" in people.location.types
    pd.testing.assert_frame_equal(features(people), features(expected.whole_population(AS_OF, ())))
    assert any("300 rows of parts are copies" in text for text in people.warnings)


def test_a_model_gets_its_own_spelling_whichever_is_common_today(tmp_path):
    frames = made_up(0)
    last = Recipe("last_category", "visits", "ward")
    count = Recipe("count", "visits", "ward", "day unit")
    model = [
        Feature(last.name, "category", ("A&E", "day unit", "it's"), last),
        Feature(count.name, "number", recipe=count),
    ]
    expected = opened(tmp_path / "then", frames).population(AS_OF, model)
    frames["visits"]["ward"] = frames["visits"]["ward"].str.swapcase()
    found = features(opened(tmp_path, frames).population(AS_OF, model))
    assert found[count.name].sum() > 0
    pd.testing.assert_frame_equal(found, features(expected))
