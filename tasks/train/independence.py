"""Keeps repeated people and copied rows from inflating the held-out figures in silence."""

from pathlib import Path

import numpy as np

from risklist.models.data.copies import find_copies
from risklist.models.data.dataset import Dataset
from risklist.tasks.db import connect, fetch_frame, parquet
from risklist.tasks.past.repeated_people import find_repeated_person
from risklist.tasks.runs.run import Run
from risklist.tasks.sources.source import Source


def warn_of_repeated_people(run: Run, history: Source, is_case: str) -> None:
    if run.study.data.person:
        return
    names = [name for name in history.location.types if name != history.id_name]
    with connect(history.workspace) as con:
        found = find_repeated_person(con, history, names, is_case)
    if found:
        name, finding = found
        run.warn(
            f"{finding}. If it names a person, the held-out figures are too good, since the model "
            f'has seen their other rows. Set data.person = "{name}".'
        )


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
