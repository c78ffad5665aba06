"""Stops where history's last periods are short of events, and no horizon explains it."""

from collections.abc import Iterator

from risklist.models.data.settling import Shortfall
from risklist.settings.study import Settings
from risklist.tasks.checks.drift_limits import graded
from risklist.tasks.checks.enforcing import Check
from risklist.wording import percent


def settling_checks(
    study: Settings, short: Shortfall | None, *, has_flag: bool = True
) -> Iterator[Check]:
    """`has_flag` says whether the command takes --accept-drift."""
    if not short:
        return
    fix = "Set data.horizon_days to how far the label looks ahead"
    if study.data.horizon_days:
        fix = (
            f"data.horizon_days is {study.data.horizon_days}: raise it, or set "
            "data.outcomes_through to the last day whose events are all recorded"
        )
    finding = (
        f"The rows after {short.last_full_day} are short of events: {percent(short.rate)} are "
        f"cases, against {percent(short.earlier_rate)} before. Their labels may not have settled, "
        f"and would count as no event. {fix}."
    )
    name = "recent_events"
    yield from graded(study.checks.drift, name, short.factor, finding, name=name, has_flag=has_flag)
