"""Synthetic populations for the speed benchmarks, built inside DuckDB."""

from pathlib import Path

import duckdb

STUDY = """
{database}

[data]
history = "{history}"
id = "id"
label = "event"

[model]
{candidates}

[[campaigns]]
name = "outreach"
budget = 20_000
interventions = [{{ name = "call", cost = 2, reach = 0.3, efficacy = 0.3 }}]
"""


def _uniform(salt: int) -> str:
    return f"((hash(xor(hash(id), hash({salt}))) % 1000003 + 0.5) / 1000003)"


def _bell(salt: int) -> str:
    """Logistic, with the variance of a standard normal."""
    return f"(ln(1 / {_uniform(salt)} - 1) * 0.55)"


def build(
    folder: Path,
    rows: int,
    features: int,
    candidates: str | None = None,
    *,
    base: float = -6.3,
    parquet: bool = False,
) -> Path:
    """5 numeric features, or 30 with 8 of text and 10 with gaps. By default 0.4% are cases."""
    folder.mkdir(parents=True, exist_ok=True)
    columns = {f"x{j}": f"{_bell(j)}::float" for j in range(5 if features == 5 else 22)}
    logit = f"{base} + if(x0 > 0, -x4, x4) + 0.4 * x1 + 0.5 * (x2 > 1 and x3 < 0)::int"
    if features == 30:
        for j, levels in enumerate((2, 3, 4, 6, 8, 12, 20, 50)):
            columns[f"c{j}"] = f"'level ' || floor({_uniform(50 + j)} ** 2 * {levels})::int"
        for j, name in enumerate([*list(columns)[12:20], "c2", "c5"]):
            columns[name] = f"if({_uniform(70 + j)} < 0.1, null, {columns[name]})"
        logit += """ - 0.5 + 0.3 * x5 - 0.2 * x6 + 0.2 * abs(x7) + 0.3 * coalesce(x12, 1)
            + 0.5 * (c1 = 'level 1')::int + 0.4 * (c4 in ('level 2', 'level 5'))::int
            + 0.6 * (c7 like '%3')::int"""
    selected = ", ".join(f"{own} as {name}" for name, own in columns.items())
    query = f"""select *, {_uniform(99)} < 1 / (1 + exp(-({logit}))) as event
        from (select id, {selected} from range({rows}) as numbers (id))"""
    file = folder / ("people.parquet" if parquet else "warehouse.duckdb")
    if not file.exists():
        with duckdb.connect(":memory:" if parquet else file) as con:
            con.execute("set enable_progress_bar = false")
            if parquet:
                plain = "compression uncompressed, dictionary_size_limit 100"
                con.execute(f"copy ({query}) to '{file}' ({plain})")
            else:
                con.execute(f"create table people as {query}")
    database, history = ("", file.name) if parquet else (f'database = "{file.name}"', "people")
    study = folder / "study.toml"
    listed = f"candidates = {candidates}" if candidates else ""
    study.write_text(STUDY.format(candidates=listed, database=database, history=history))
    return study
