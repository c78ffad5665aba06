"""Random programmes of two studies in one results file, beside a ledger in plain Python.

The flows run as plain functions, on the real store. RISKLIST_PROGRAMMES=30 tries more of them.
"""

import os
import random
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta

import duckdb
import pandas as pd
import pytest
from instances import opened
from plain_flows import call, without_prefect
from studies import people

from risklist import RisklistError, flows
from risklist.settings.loading import load_study
from risklist.tasks.lists.export import Order, export_list
from risklist.tasks.lists.ledger import cancel_list
from risklist.tasks.score.pruning import prune

COOLDOWN, CONTACTS, SIZE, STEPS = 40, 25, 1000, 70
EVERYONE = list(people(SIZE, seed=1)["id"])
STUDY = """
name = "{name}"
[data]
history = "history.parquet"
population = "today.parquet"
id = "id"
features = ["age", "smoker"]
label = "{label}"
time = "day"
horizon_days = {horizon}
[model]
candidates = ["logistic"]
[[campaigns]]
name = "calls"
contacts = {contacts}
control_share = 0.3
cooldown_days = {cooldown}
exclude = "out.csv"
reasons = 0
interventions = [{{ name = "call", cost = 1, efficacy = 0.3 }}]
"""
# The first training and scoring runs again, under new ids, for a study and its settings.
COPIES = {
    "runs": "$name as study, $settings as settings, now()::timestamp as finished_at, {ids}",
    "models": "{ids}",
    "holdout_risks": "{ids}",
    "lift_strata": "{ids}",
    "scores": "'{tag}' || run_id as run_id",
}


@dataclass
class Study:
    name: str
    label: str = "event"
    horizon: int = 30
    scored: tuple | None = None  # The event that its scores are for.
    plan: dict | None = None

    def write(self, folder, contacts=CONTACTS):
        file = folder / f"{self.name}.toml"
        file.write_text(STUDY.format(**vars(self), contacts=contacts, cooldown=COOLDOWN))
        return file


@dataclass
class Listed:
    study: str
    list_id: str
    day: date
    event: tuple
    planned: dict  # Each person's arm.
    members: dict
    truth: dict
    is_cancelled: bool = False
    outcomes: dict = field(default_factory=dict)


@pytest.fixture(scope="module")
def first_scores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programme")
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta([n % 700 for n in range(6000)], "D")
    people(6000).assign(day=days).to_parquet(folder / "history.parquet")
    people(SIZE, seed=1).drop(columns="event").to_parquet(folder / "today.parquet")
    with without_prefect():
        call(flows.train, file := Study("first").write(folder))
        yield folder, call(flows.score, file)


class Programme:
    def __init__(self, folder, first_run_id, seed):
        self.folder, self.first, self.random = folder, first_run_id, random.Random(seed)
        self.day, self.opted_out, self.lists = date(2030, 1, 1), set(EVERYONE[:3]), []
        self.studies, self.seen = [Study("a"), Study("b")], Counter()
        self.write_opt_outs(self.opted_out)
        for study in self.studies:
            self.score(study)

    def rows(self, query):
        with opened(self.folder / "results.duckdb") as con:
            return con.execute(query).fetchall()

    def settings(self, study):
        return load_study(study.write(self.folder))

    def write_opt_outs(self, ids):
        (self.folder / "out.csv").write_text("\n".join(["id", *sorted(ids)]))

    def standing(self, study=None):
        live = [one for one in self.lists if not one.is_cancelled]
        return [one for one in live if not study or one.study == study.name]

    def waiting(self, day, but=None):
        near = [u for u in self.standing() if abs((day - u.day).days) < COOLDOWN and u is not but]
        return {person for one in near for person in one.members}

    def list_of(self, study, day):
        return next((one for one in self.standing(study) if one.day == day), None)

    def score(self, study):
        """The first run's risks, as if they had been made under today's settings."""
        tag, settings = f"{self.random.getrandbits(32):x}", self.settings(study).model_dump_json()
        ids = f"'{tag}' || run_id as run_id, '{tag}' || model_id as model_id"
        with duckdb.connect(self.folder / "results.duckdb") as con:
            con.execute("set timezone = 'UTC'")
            for table, changes in COPIES.items():
                con.execute(
                    f"insert into risklist.{table} "
                    f"select * replace ({changes.format(ids=ids, tag=tag)}) from risklist.{table} "
                    "where run_id in (select run_id from risklist.runs where study = 'first')",
                    {"name": study.name, "settings": settings} if table == "runs" else None,
                )
        study.scored = (study.label, study.horizon)

    def plan(self, study):
        self.day += timedelta(self.random.choice([0, 0, 1, 20, 45]))
        contacts = self.random.choice([CONTACTS, CONTACTS, 40])
        run = call(flows.plan, study.write(self.folder, contacts), as_of=self.day)
        listed = self.rows(
            f"select entity_id, arm, risk from risklist.targets where run_id = '{run}'"
        )
        arms, lowest = {person: arm for person, arm, _ in listed}, min(row[2] for row in listed)
        barred = self.opted_out | self.waiting(self.day, but=self.list_of(study, self.day))
        risks = self.rows(
            f"select entity_id, risk from risklist.scores where run_id = '{self.first}'"
        )
        assert {person for person, risk in risks if risk > lowest} - barred <= arms.keys()
        assert barred.isdisjoint(arms)
        assert Counter(arms.values())["contact"] == contacts
        study.plan = {"day": self.day, "arms": arms, "event": study.scored, "list": None}

    def exported(self, study, **order):
        try:
            export_list(self.settings(study), self.folder / "list.csv", Order(**order))
        except RisklistError as refusal:
            return str(refusal)
        rows = pd.read_csv(self.folder / "list.csv", dtype=str)
        return set(zip(rows.list_id, rows.listed_on, rows.entity_id, strict=True))

    def contacts(self, used):
        kept = (
            p for p, arm in used.members.items() if arm == "contact" and p not in self.opted_out
        )
        return {(used.list_id, str(used.day), person) for person in kept}

    def export(self, study):
        if not (plan := study.plan):
            return self.plan(study)
        on = self.random.choice([None, None, None, plan["day"] + timedelta(3)])
        day, found = on or plan["day"], self.exported(study, on=on)
        members = {p: arm for p, arm in plan["arms"].items() if p not in self.opted_out}
        used, why = plan["list"] if plan["list"] in self.standing() else None, "again"
        if used:
            why = "cannot move" if on and on != used.day else why
        elif used := self.list_of(study, day):
            gone = self.opted_out | (used.planned.keys() - used.members.keys())
            then, now = (
                {p: a for p, a in x.items() if p not in gone} for x in (used.members, members)
            )
            why = why if (then, used.event) == (now, plan["event"]) else "already has a list"
        elif self.waiting(day) & members.keys():
            why = "cool-down"
        else:
            number, why = 1 + sum(one.study == study.name for one in self.lists), "new"
            truth = {person: self.random.random() < 0.3 for person in EVERYONE}
            used = Listed(
                study.name, f"L{number}", day, plan["event"], plan["arms"], members, truth
            )
            self.lists.append(used)
        self.seen[why] += 1
        if why in ("new", "again"):
            assert found == self.contacts(used)
            plan["list"] = used
            # The next plan is for the day of contact or later.
            self.day = max(self.day, used.day)
        else:
            assert why in found
        return None

    def export_again(self, study):
        for used in self.some(self.standing(study)):
            assert self.exported(study, list_id=used.list_id) == self.contacts(used)

    def cancel(self, study):
        for used in self.some(self.standing(study)):
            cancel_list(self.settings(study), used.list_id)
            used.is_cancelled = True
            self.seen["cancelled"] += 1

    def some(self, lists):
        return self.random.sample(lists, min(len(lists), 1))

    def outcomes(self, study):
        awaiting = [one for one in self.standing(study) if not one.outcomes]
        for used in self.some(awaiting or self.standing(study)):
            kind = self.random.choice(["everyone", "listed", "late events", "denial"])
            events = sorted(person for person, is_case in used.outcomes.items() if is_case)
            denies, replace = kind == "denial" and bool(events), self.random.random() < 0.3
            if kind == "late events":
                used.truth |= dict.fromkeys(self.random.sample(sorted(used.members), 3), True)
            given = {p: used.truth[p] for p in (used.members if kind == "listed" else EVERYONE)}
            if denies:
                given[self.random.choice(events)] = False
            frame = pd.DataFrame({"id": list(given), used.event[0]: list(given.values())})
            frame.to_csv(self.folder / "later.csv", index=False)
            options = {"source": "later.csv", "replace": replace}
            if len(self.standing(study)) > 1:
                with pytest.raises(RisklistError, match="several days"):
                    call(flows.outcomes, study.write(self.folder), **options)
                options["list_id"] = self.random.choice([used.list_id, str(used.day)])
            if denies and not replace:
                with pytest.raises(RisklistError, match="--replace"):
                    call(flows.outcomes, study.write(self.folder), **options)
            else:
                call(flows.outcomes, study.write(self.folder), **options)
                used.outcomes = given if replace else used.outcomes | given
                used.truth |= given
            self.seen["outcomes"] += 1

    def prune(self, study):
        dropped = {run.run_id for run in prune(self.settings(study), keep=0)[0]}
        query = f"select list_id, scores_run_id from risklist.lists where study = '{study.name}'"
        behind = dict(self.rows(query))
        for used in self.standing(study):
            if behind[used.list_id] in dropped:
                used.outcomes = {person: used.outcomes[person] for person in used.members}

    def rename(self, study):
        study.name, study.plan = f"{study.name}2", None
        self.score(study)

    def change_event(self, study):
        study.label, study.horizon = self.random.choice(
            [("event", 30), ("died", 30), ("event", 60)]
        )
        self.score(study)

    def opt_out(self, study):
        planned = sorted(study.plan["arms"]) if study.plan else EVERYONE
        self.opted_out |= set(self.random.sample(planned, 4))
        self.write_opt_outs(self.opted_out)

    def lose_opt_outs(self, study):
        if any(one.plan for one in self.studies):
            self.write_opt_outs([])
            with pytest.raises(RisklistError, match="has shrunk"):
                call(flows.plan, study.write(self.folder), as_of=self.day)
            self.write_opt_outs(self.opted_out)

    def check(self):
        stored = (
            "select study, list_id, listed_on, entity_id, arm, is_case from risklist.list_members"
        )
        assert Counter(self.rows(stored)) == Counter(
            (used.study, used.list_id, used.day, person, arm, used.outcomes.get(person))
            for used in self.standing()
            for person, arm in used.members.items()
        )
        pools = defaultdict(list)
        for used in (used for used in self.standing() if used.outcomes):
            arms = [
                [used.outcomes[p] for p, a in used.members.items() if a == arm]
                for arm in ("contact", "control")
            ]
            pools[used.study, *used.event].append(arms)
        expected = {}
        for key, lists in pools.items():
            weights = [1 / (1 / len(ours) + 1 / len(held)) for ours, held in lists]
            drops = [sum(held) / len(held) - sum(ours) / len(ours) for ours, held in lists]
            drop = sum(w * d for w, d in zip(weights, drops, strict=True)) / sum(weights)
            expected[key] = (len(lists), sum(sum(ours) for ours, _ in lists), pytest.approx(drop))
            self.seen["pooled"] += len(lists) > 1
        found = self.rows(
            "select study, event_name, horizon_days, lists, contact_events, rate_drop "
            "from risklist.latest_effects where scope = 'pooled'"
        )
        assert {row[:3]: row[3:] for row in found} == expected


WEIGHTS = {"plan": 8, "export": 10, "outcomes": 8, "opt_out": 2, "score": 2, "cancel": 1.5}
WEIGHTS |= {
    "export_again": 1,
    "prune": 1.5,
    "change_event": 1.5,
    "rename": 0.7,
    "lose_opt_outs": 0.7,
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("RISKLIST_PROGRAMMES", "1"))))
def test_every_list_and_pooled_figure_is_as_the_ledger_has_it(first_scores, tmp_path, seed):
    shutil.copytree(first_scores[0], tmp_path, dirs_exist_ok=True)
    programme = Programme(tmp_path, first_scores[1], seed)
    for action in programme.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        getattr(programme, action)(programme.random.choice(programme.studies))
        programme.check()
    print(programme.seen)
    assert programme.seen["new"] >= 2
    assert programme.seen["outcomes"] >= 1
