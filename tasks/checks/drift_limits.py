"""Grades a change in the data: quiet, a warning or a failure. See docs/reference/drift.md."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from risklist.settings.study import Drift
from risklist.tasks.checks.enforcing import Check
from risklist.tasks.store.records import Severity

# The values past which each check warns, and fails. Shares for features, else fold changes.
LIMITS = {
    "prevalence": (1.2, 1.5),
    "recent_events": (1.0, 1.0),
    "population_size": (1.15, 1.5),
    "missing_share": (0.05, 0.3),
    "unseen_categories": (0.05, 0.3),
    "distribution": (0.1, 0.7),
    "mean_risk": (1.3, 3.0),
    "stalled_events": (1.0, 3.0),
}
ACCEPTED_GROWTH = 1.25


def is_accepted(check: str, observed: float, *, earlier: float) -> bool:
    """Whether a gross change was let pass at the level `earlier`, and has not grown much since."""
    return earlier > LIMITS[check][1] and observed <= ACCEPTED_GROWTH * earlier


def accepted_levels(runs: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """The level at which each lasting change was let pass, from runs' findings in their order.

    A change that passed only because it was near that level does not move it.
    """
    levels: dict[str, float] = {}
    for findings in runs:
        levels = {
            name: earlier if is_accepted(check, observed, earlier=earlier) else observed
            for name, observed in findings.items()
            if (check := name.partition(":")[0]) in LIMITS
            for earlier in [levels.get(name, 0)]
        }
    return levels


def run_to_measure_from(check: str, changes: Sequence[float], found: Sequence[float]) -> int:
    """Which earlier run to measure from, so that changes that each only warn still add up.

    Both go from the newest run back: today's `changes` from each, and what each run `found`.
    """
    limit, gross = LIMITS[check]
    if changes[0] <= limit:
        return 0
    settled = next((n for n, seen in enumerate(found) if not limit < seen <= gross), len(found) - 1)
    return settled if changes[settled] > changes[0] else 0


def graded(
    actions: Drift,
    check: str,
    observed: float,
    finding: str,
    *,
    name: str,
    is_known: bool = False,
    has_flag: bool = True,
) -> Iterator[Check]:
    """`is_known` says that someone has seen this change already, so by default it only warns."""
    action = getattr(actions, check)
    if action == "off":
        return
    limit, gross = LIMITS[check]
    severity: Severity = "fail" if action == "fail" else "warn"
    if action == "auto" and observed > gross and not is_known:
        limit, severity = gross, "fail"
    if severity == "fail":
        once = "run with --accept-drift, or " * has_flag
        finding += f' If that is real, {once}set checks.drift.{check} = "warn".'
    yield Check(name, observed, finding, high=limit, severity=severity)
