"""Whether a timeline's event tables stop well before the day."""

from collections.abc import Iterable, Iterator

from risklist.settings.study import Drift
from risklist.tasks.checks.drift_limits import graded
from risklist.tasks.checks.enforcing import Check
from risklist.tasks.past.rows import Silence


def stall_checks(actions: Drift, silences: Iterable[Silence], *, may_fail: bool) -> Iterator[Check]:
    for silence in silences:
        yield from graded(
            actions,
            "stalled_events",
            silence.times_usual,
            silence.finding,
            name=f"stalled_events:{silence.events}",
            is_known=not (may_fail and silence.is_steady),
        )
