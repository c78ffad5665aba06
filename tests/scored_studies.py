"""A study that is trained and scored once, and copied for each test of plans and outcomes."""

import shutil
from functools import cache

import duckdb
from studies import people, query, write_study

from risklist import flows
from risklist.cli import execute

SIZE = 4000
CALL = 'interventions = [{ name = "call", cost = 2, reach = 0.5, efficacy = 0.6 }]'


def campaign(name="outreach", settings="budget = 200", interventions=CALL):
    return f'[[campaigns]]\nname = "{name}"\n{settings}\n{interventions}\n'


def population():
    """Only age and smoking are features, so risks tie in groups of about twenty."""
    return people(SIZE, seed=1).drop(columns="event")


def configure(study, *campaigns, data="", top=""):
    data = f'population = "today.parquet"\nfeatures = ["age", "smoker"]\n{data}'
    return write_study(study.parent, data=data, rest="".join(campaigns), top=top)


@cache
def _original(base):
    study = configure(base / "scored" / "study.toml")
    population().to_parquet(study.parent / "today.parquet")
    flows.train(study)
    flows.score(study)
    return study


def scored_study(tmp_path_factory, *campaigns, **settings):
    folder = tmp_path_factory.mktemp("copy")
    shutil.copytree(_original(tmp_path_factory.getbasetemp()).parent, folder, dirs_exist_ok=True)
    return configure(folder / "study.toml", *campaigns, **settings)


def latest(study, table, order="all"):
    return query(study, f"from risklist.latest_{table} order by {order}")


def targets(study):
    return latest(study, "targets", "campaign, rank")


def risks(study):
    return latest(study, "scores").set_index("entity_id").risk


def warnings_of(study, flow):
    return " ".join(latest(study, "runs").set_index("flow").warnings[flow])


def change(study, statement):
    with duckdb.connect(str(study.parent / "results.duckdb")) as con:
        con.execute(statement)


def command(name, study, *arguments):
    return execute([name, str(study), *map(str, arguments)])
