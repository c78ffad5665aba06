"""Keeps repeated people and copied rows from inflating the held-out figures."""

from pathlib import Path

import numpy as np

from risklist.models.data.copies import find_copies
from risklist.models.data.dataset import Dataset
from risklist.tasks.db import connect, fetch_frame, parquet
from risklist.tasks.past.repeated_people import find_shared_labels
from risklist.tasks.past.rows import History
from risklist.tasks.runs.run import Run


def key_to_hold_out_by(run: Run, history: History) -> str | None:
    """The person or else, in rows with no dates, a key whose rows tend to share their label."""
    data, location = run.study.data, history.location
    if data.person or history.observed_at:
        return data.person
    # The model is meant to learn from a code's other rows, as from a doctor's other patients.
    codes = {history.id_name, *map(location.find, data.categorical)}
    with connect(history.workspace) as con:
        names = [name for name in location.types if name not in codes]
        name = find_shared_labels(con, history, names, history.labels.is_case)
    if name:
        run.warn(
            f"Rows with the same {name} tend to share a label, so they are held out together. If "
            f'it names a person, set data.person = "{name}", and each is listed only once.'
        )
    return name


def join_copies(run: Run, file: Path, readings: list[str], rows: Dataset) -> Path | None:
    """Return a file that numbers the sample's rows anew, if any are copies of others."""
    with connect(run.workspace.without_database()) as con:
        query = f"select hash({', '.join(readings)}) as digest from {parquet(file)}"
        digests = fetch_frame(con, query)["digest"].to_numpy()
    if (entities := find_copies(digests, rows.cases, rows.entities)) is None:
        return None
    run.warn(
        "Many cases have the same features as another case, as copied rows do. Each is held out "
        "with its copies. If history was oversampled, its rate is too high: train on the rows "
        "from before that."
    )
    np.save(joined := run.scratch / "entities.npy", entities)
    return joined
