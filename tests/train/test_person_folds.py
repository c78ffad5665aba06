import pandas as pd

from risklist.tasks.train.sampling import Sample


def test_a_person_never_lies_on_both_sides_of_a_fold(tmp_path):
    """Rows with no person go by their ids, which may look like other people's."""
    rows = pd.DataFrame({"entity_id": [str(number % 500) for number in range(600)]})
    rows["person_id"] = [None if n % 500 < 100 else str(n % 70) for n in range(600)]
    rows.assign(is_case=rows.index % 9 == 0).to_parquet(file := tmp_path / "sample.parquet")
    dataset = Sample(None, file, file, {}, (), {}, 67, 533, 67, 0.01).load()
    rows["fold"] = dataset.folds(5, seed=0)
    assert len(set(dataset.entities)) == 170
    for key in ("person_id", "entity_id"):
        assert (rows.groupby(key).fold.nunique() == 1).all()
