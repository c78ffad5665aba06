"""Runs risklist's own commands, and prints tables."""

import io
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd

from risklist.cli import execute

STUDY = """
[data]
history = "history.parquet"
label = "{label}"
"""
RISKS = "select risk from risklist.latest_scores order by entity_id::bigint"
MODEL = "select name from risklist.latest_models where is_selected"
HOLDOUT = """
select top_fraction::double as top_fraction, lift, lift_low, has_skill
from risklist.lift_strata inner join risklist.models using (model_id)
where basis = 'holdout' and is_selected
"""


def risklist(*arguments):
    """What the command prints."""
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as progress:
        status = execute([str(argument) for argument in arguments])
    if status:
        raise SystemExit(progress.getvalue())
    return output.getvalue()


@contextmanager
def _results(command, history, label, population=None):
    with TemporaryDirectory() as scratch:
        folder, settings = Path(scratch), STUDY.format(label=label)
        history.to_parquet(folder / "history.parquet", index=False)
        if population is not None:
            population.drop(columns=label).to_parquet(folder / "population.parquet", index=False)
            settings += 'population = "population.parquet"\n'
        (folder / "study.toml").write_text(settings)
        risklist(command, folder / "study.toml")
        with duckdb.connect(folder / "results.duckdb", read_only=True) as con:
            yield con


def run_defaults(history, population, label):
    """The population's risks, and the name of the model that gave them."""
    with _results("run", history, label, population) as con:
        return con.sql(RISKS).fetchnumpy()["risk"], con.sql(MODEL).fetchall()[0][0]


def holdout_of_defaults(history, label):
    with _results("train", history, label) as con:
        return con.sql(HOLDOUT).df()


def show(rows, columns, digits=6):
    table = pd.DataFrame(rows, columns=columns)
    print(table.to_string(index=False, float_format=f"{{:.{digits}f}}".format), "\n", flush=True)
