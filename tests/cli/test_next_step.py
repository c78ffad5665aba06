from datetime import date, datetime
from types import SimpleNamespace

import pytest

from risklist.cli.views.next_step import next_steps

DAY = date(2027, 1, 4)
SCORE = {"run_id": "s", "model_id": "m"}
PLAN = {"run_id": "p", "scores_run_id": "s", "as_of": DAY, "finished_at": datetime(2027, 1, 2)}
USED = {"list_id": "L1", "campaign": "calls", "plan_run_id": "p", "listed_on": DAY}
USED |= {"cancelled_at": None, "outcomes_run_id": None, "has_statuses": False}
USED |= {"window_ends_on": date(2027, 2, 2)}
LAST_MONTH = {"plan_run_id": "old", "listed_on": date(2026, 12, 1), "window_ends_on": None}
EXPORT, CALLS = "export 'a b.toml' -o list-2027-01-04.csv", "contacts 'a b.toml' FILE"
OUTCOMES = "outcomes 'a b.toml' --outcomes FILE --list 2027-01-04"


@pytest.mark.parametrize(
    ("score", "plan", "used", "commands"),
    [
        (None, None, None, ["score 'a b.toml'"]),
        (SCORE | {"model_id": "old"}, PLAN, None, ["score 'a b.toml'"]),
        (SCORE | {"run_id": "new"}, PLAN, None, ["plan 'a b.toml'"]),
        (SCORE, PLAN, None, [EXPORT]),
        (SCORE, PLAN, {"cancelled_at": DAY}, [EXPORT]),
        (SCORE, PLAN, {"plan_run_id": "old", "listed_on": date(2026, 12, 1)}, [EXPORT]),
        (SCORE, PLAN | {"is_stale": True}, None, ["plan 'a b.toml'"]),
        (SCORE, PLAN, LAST_MONTH, [EXPORT, OUTCOMES.replace("2027-01-04", "2026-12-01")]),
        (SCORE, PLAN, LAST_MONTH | {"outcomes_run_id": "o"}, [EXPORT]),
        (SCORE, PLAN, {}, [CALLS, OUTCOMES]),
        (SCORE, PLAN, {"plan_run_id": "old", "has_statuses": True}, [OUTCOMES]),
        (SCORE, PLAN, {"outcomes_run_id": "o"}, ["run 'a b.toml'"]),
    ],
)
def test_the_next_step_is_never_one_that_has_been_done(score, plan, used, commands):
    summary = SimpleNamespace(
        run={"score": score, "plan": plan}.get,
        stale_plan=plan and plan.get("is_stale"),
        models=[{"model_id": "m"}],
        campaigns=[{"campaign": "calls", "contacted": 5}],
        lists=[] if used is None else [USED | used],
    )
    study = SimpleNamespace(campaigns=[1], timeline=None, data=SimpleNamespace(outcomes=None))
    steps = next_steps(summary, study, "a b.toml")
    assert [step.command.removeprefix("risklist ") for step in steps] == commands
