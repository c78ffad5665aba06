"""How old the results are. A schedule that has stopped shows here first."""

from collections.abc import Iterable
from datetime import UTC, datetime

from risklist.wording.sentences import Row

DONE = {"train": "trained", "score": "scored", "plan": "planned"}


def how_long_ago(then: datetime, now: datetime) -> str:
    hours = int((now - then).total_seconds() // 3600)
    if hours < 1:
        return "less than an hour ago"
    return f"{hours} hour{'s' * (hours > 1)} ago" if hours < 48 else f"{hours // 24:,} days ago"


def age_of_results(runs: Iterable[Row], now: datetime | None = None) -> str:
    """`runs` are those behind each flow's current results. Times are in UTC."""
    now = now or datetime.now(UTC).replace(tzinfo=None)
    by_flow, by_age = {run["flow"]: run for run in runs}, dict[str, list[str]]()
    for flow, done in DONE.items():
        if run := by_flow.get(flow):
            then = run["finished_at"]
            by_age.setdefault(f"{how_long_ago(then, now)} ({then:%Y-%m-%d})", []).append(done)
    parts = [
        f"{', '.join(done[:-1])}{' and ' * (len(done) > 1)}{done[-1]} {age}"
        for age, done in by_age.items()
    ]
    return f"{'; '.join(parts).capitalize()}."
