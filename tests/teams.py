"""An outreach team with a scored study, for tests of statuses and of erasure."""

import shutil
from datetime import date, timedelta
from functools import cache

import pandas as pd
from plain_flows import call
from studies import people, query

from risklist import flows
from risklist.settings.loading import load_study
from risklist.tasks.lists.export import Order, export_list

CALL = '{ name = "call", cost = 2, reach = 0.5, participation = 0.4, efficacy = 0.3 }'
STUDY = """
name = "{name}"
[data]
history = "history.parquet"
population = "today.parquet"
id = "id"
label = "event"
features = ["age", "smoker"]
{data}
[model]
candidates = ["logistic"]
[[campaigns]]
name = "calls"
{campaign}
interventions = [{interventions}]
{rest}
"""
BY_PERSON = 'person = "household"\ncarry = ["referrer"]\naudit = ["smoker"]'


def day(number):
    return date(2030, 1, 1) + timedelta(number)


def members(seed):
    """Two rows a household. Ids are long enough to be sought among a file's bytes."""
    rows = people(2000, seed=seed)
    ids = pd.Series([f"M{n * 7919 % 100_003:06}X{n:04}" for n in rows.index])
    homes = [f"H{n // 2 * 104_729 % 100_003:06}Q" for n in rows.index]
    return rows.assign(id=ids, household=homes, referrer=ids.shift(7).bfill())


class Team:
    def __init__(self, folder, name="study", **settings):
        self.folder, self.name, self.file = folder, name, folder / f"{name}.toml"
        self.settings = {"data": "", "interventions": CALL, "rest": ""}
        self.configure(**{"campaign": "contacts = 200\ncooldown_days = 90"} | settings)

    def configure(self, **settings):
        self.settings |= settings
        self.file.write_text(STUDY.format(name=self.name, **self.settings))

    @property
    def study(self):
        return load_study(self.file)

    def score(self):
        call(flows.train, self.file)
        call(flows.score, self.file)
        return self

    def rows(self, sql):
        return query(self.file, sql.replace("from ", "from risklist.", 1))

    def plan(self, on):
        call(flows.plan, self.file, as_of=day(on))
        return self.rows(f"from latest_targets where study = '{self.name}' order by rank")

    def export(self, **order):
        export_list(self.study, file := self.folder / "list.parquet", Order(**order))
        return pd.read_parquet(file)

    def use(self, on):
        self.plan(on)
        return self.export()

    def send(self, frame, **options):
        frame.to_csv(self.folder / "calls.csv", index=False)
        return call(flows.contacts, self.file, "calls.csv", **options)

    def warnings(self, flow):
        runs = self.rows(f"from latest_runs where flow = '{flow}' and study = '{self.name}'")
        return " ".join(runs.warnings[0])


@cache
def _scored(base, data):
    (folder := base / f"team-{len(data)}").mkdir()
    members(0).to_parquet(folder / "history.parquet")
    members(1).drop(columns="event").to_parquet(folder / "today.parquet")
    return Team(folder, data=data).score().folder


def scored_team(tmp_path_factory, data="", **settings):
    folder = tmp_path_factory.mktemp("team")
    shutil.copytree(_scored(tmp_path_factory.getbasetemp(), data), folder, dirs_exist_ok=True)
    return Team(folder, data=data, **settings)


def filled(sheet, **counts):
    """The sheet with so many of each status, from the top down, and the rest blank."""
    statuses = [key.replace("_", " ") for key, count in counts.items() for _ in range(count)]
    return sheet.assign(status=statuses + [None] * (len(sheet) - len(statuses)))
