"""Used lists and scoring runs as plain values, for tests of decisions."""

from datetime import date, datetime, timedelta

from risklist.settings.campaigns import Campaign
from risklist.tasks.past.event import Event
from risklist.tasks.store.lists import ScoringRun, UsedList

EVENT = Event(name="event", case="1", goal="prevent", horizon_days=None)


def day(number):
    return date(2030, 1, 1) + timedelta(number)


def used(number=1, on=0, **fields):
    usual = {
        "study": "s",
        "event": EVENT,
        "id_column": "id",
        "list_id": f"L{number}",
        "campaign": "calls",
        "listed_on": day(on),
        "planned_for": day(on),
        "plan_run_id": f"plan{number}",
        "scores_run_id": f"scores{number}",
    }
    if "outcomes_run_id" in fields:
        usual["counted_from"] = day(on)
    return UsedList(**usual | fields)


def scoring(number=1, **fields):
    finished_at = datetime(2030, number, 1)
    return ScoringRun(
        run_id=f"scores{number}",
        finished_at=finished_at,
        model_id="m",
        people=1000,
        settings="{}",
        **fields,
    )


def calls(**fields):
    call = {"name": "call", "cost": 1, "efficacy": 0.5}
    return Campaign.model_validate({"name": "calls", "budget": 1, "interventions": [call]} | fields)
