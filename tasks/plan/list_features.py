"""The coded features of the people on a list, and of those whom they are set against."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow.parquet as pq

from risklist import sql
from risklist.models.data.arrays import Floats
from risklist.models.data.features import Feature
from risklist.models.reasons.shapley import BACKGROUND_ROWS
from risklist.tasks.db import as_floats, connect, exactly, select_from, write_parquet
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.types.coding import coded


def write_listed(population: Source, features: Sequence[Feature], targets: Path) -> Path:
    """A file with f0, f1… for the features, and name0… for each category as it was typed."""
    file = targets.with_suffix(".features")
    query = sql.load("plan/listed_features", features=_coded_rows(population, features))
    with connect(population.workspace) as con:
        write_parquet(con, query, file, file=exactly(targets))
    population.require_unchanged()
    return file


def sample_scored(population: Source, features: Sequence[Feature], scratch: Path) -> Floats:
    """Rows that stand for everyone who was scored. A small population is taken whole."""
    file = scratch / "everyday.features"
    query = sql.load("plan/everyday_features", features=_coded_rows(population, features))
    with connect(population.workspace) as con:
        write_parquet(con, query, file, size=BACKGROUND_ROWS)
    population.require_unchanged()
    table = pq.read_table(file)
    return as_floats([table[f"f{j}"].combine_chunks() for j in range(len(features))]).T


def _coded_rows(population: Source, features: Sequence[Feature]) -> str:
    pairs = list(enumerate(zip(features, population.readings(features), strict=True)))
    cells = {f"f{j}": coded(feature, reading) for j, (feature, reading) in pairs}
    cells |= {f"name{j}": reading for j, (feature, reading) in pairs if feature.is_category}
    return select_from(population.relation, entity_id=population.entity_id, **cells)
