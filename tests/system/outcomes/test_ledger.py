"""Random months of a programme, beside a ledger that knows nothing of how risklist keeps lists.

RISKLIST_LEDGER_SEEDS=20 tries more sequences.
"""

import os
import random
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal

import pandas as pd
import pytest
from scored_studies import campaign, command, latest, population, scored_study, targets
from studies import query

from risklist import SettingsError, flows

pytestmark = pytest.mark.usefixtures("prefect_api")

COOLDOWN = 45
SETTINGS = f'budget = 120\ncooldown_days = {COOLDOWN}\ncontrol_share = 0.2\nexclude = "out.csv"'
EVERYONE = list(population()["id"])
# Each month takes these in a random order, with repeats, before its list and after it.
BEFORE = ["score", "retrain", "what_if", "plan", "opt_out"]
AFTER = ["outcomes", "outcomes", "outcomes", "stray_outcomes", "prune", "export", "what_if"]


class Programme:
    def __init__(self, study, seed):
        self.study, self.random = study, random.Random(seed)
        self.day, self.scores, self.opted_out = date(2030, 1, 1), 0, {EVERYONE[0]}
        self.lists, self.truths, self.seen = {}, {}, Counter()
        self.write_opt_outs()
        self.plan()

    def write_opt_outs(self):
        pd.DataFrame({"id": sorted(self.opted_out)}).to_csv(self.study.parent / "out.csv")

    def score(self):
        flows.score(self.study)
        self.scores += 1

    def retrain(self):
        flows.train(self.study)

    def plan(self, budget=None):
        flows.plan(self.study, budget, self.day)
        self.arms = dict(targets(self.study)[["entity_id", "arm"]].to_numpy())
        self.round = (self.scores, self.day)

    def what_if(self):
        self.plan(Decimal(self.random.choice([60, 200])))

    def opt_out(self):
        self.opted_out |= set(self.random.sample(sorted(self.arms), 5))
        self.write_opt_outs()

    def export(self):
        assert command("export", self.study, "-o", self.study.parent / "list.csv") == 0
        rows = pd.read_csv(self.study.parent / "list.csv", dtype=str)
        people, (list_id,) = set(rows["entity_id"]), set(rows["list_id"])
        members = {person: arm for person, arm in self.arms.items() if person not in self.opted_out}
        assert people == {person for person, arm in members.items() if arm == "contact"}
        assert set(rows["listed_on"]) == {str(self.round[1])}
        for other in self.lists.values():
            if other["round"] != self.round and (self.round[1] - other["round"][1]).days < COOLDOWN:
                assert not set(members) & set(other["members"])
        same = [
            key
            for key, other in self.lists.items()
            if (other["round"], other["planned"]) == (self.round, self.arms)
        ]
        assert [list_id] == (same or [f"L{len(self.lists) + 1}"])
        new = {"round": self.round, "planned": self.arms, "members": members, "outcomes": {}}
        self.lists.setdefault(list_id, new)

    def draw_events(self):
        return {person: self.random.random() < 0.15 for person in EVERYONE}

    def give(self, outcomes, list_id=None):
        """Return whether they were taken."""
        frame = pd.DataFrame({"id": list(outcomes), "event": list(outcomes.values())})
        frame.to_csv(self.study.parent / "later.csv", index=False)
        try:
            flows.outcomes(self.study, "later.csv", list_id=list_id)
        except SettingsError as refusal:
            cause = str(refusal)
        else:
            return True
        assert "--list L" in cause
        return False

    def outcomes(self):
        list_id = self.random.choice(list(self.lists))
        chosen = self.lists[list_id]
        truth = self.truths.setdefault(chosen["round"], self.draw_events())
        kind = self.random.choice(["everyone", "listed", "half", "late events"])
        if kind == "late events":
            truth |= dict.fromkeys(self.random.sample(sorted(chosen["members"]), 3), True)
        people = {"listed": list(chosen["members"]), "half": self.random.sample(EVERYONE, 2000)}
        given = {person: truth[person] for person in people.get(kind, EVERYONE)}
        # With no flag, they are for every list of their round, or are refused.
        if self.give(given):
            takers = [other for other in self.lists.values() if other["round"] == chosen["round"]]
            self.seen["taken with no flag"] += 1
        else:
            self.check()
            assert self.give(given, list_id)
            takers = [chosen]
            self.seen["taken once named"] += 1
        for taker in takers:
            taker["outcomes"] |= given

    def stray_outcomes(self):
        """Another month's, which have no list. Only a record of events can show that."""
        if all(sum(used["outcomes"].values()) > 5 for used in self.lists.values()):
            assert not self.give(self.draw_events())
            self.seen["stray"] += 1

    def prune(self):
        assert command("prune", self.study, "--keep", 0) == 0
        stored = query(self.study, "select distinct run_id from risklist.scores")["run_id"]
        behind = query(self.study, "from risklist.lists").set_index("list_id")["scores_run_id"]
        for list_id, used in self.lists.items():
            if not set(used["members"]) <= set(used["outcomes"]):
                assert behind[list_id] in set(stored)

    def check(self):
        rows = query(self.study, "select *, is_case::varchar as event from risklist.list_members")
        stored = {
            (row.list_id, row.listed_on.date(), row.entity_id, row.arm, row.event)
            for row in rows.fillna({"event": "none"}).itertuples()
        }
        assert stored == {
            (list_id, used["round"][1], person, arm, str(used["outcomes"].get(person)).lower())
            for list_id, used in self.lists.items()
            for person, arm in used["members"].items()
        }

    def month(self):
        self.day += timedelta(self.random.choice([1, 20, 30, 50]))
        steps = ["plan", *self.random.choices(BEFORE, k=2), "export"]
        for step in steps + self.random.choices(AFTER, k=3):
            getattr(self, step)()
            self.check()


@pytest.mark.parametrize("seed", range(int(os.environ.get("RISKLIST_LEDGER_SEEDS", "1"))))
def test_no_one_is_wrongly_listed_and_no_outcome_moves_or_changes(tmp_path_factory, seed):
    programme = Programme(scored_study(tmp_path_factory, campaign(settings=SETTINGS)), seed)
    for _ in range(5):
        programme.month()
    assert len(programme.lists) >= 5
    assert programme.seen.total() >= 2
    assert len(latest(programme.study, "list_results")) >= 1
