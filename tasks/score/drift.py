"""Whether the population's size and its risks have drifted, and what earlier runs let pass."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from risklist.models.data.profile import Profile, fold_change
from risklist.settings.study import Drift
from risklist.tasks.checks.drift_limits import LIMITS, graded, is_accepted, run_to_measure_from
from risklist.tasks.checks.enforcing import Check
from risklist.tasks.score.cut_offs import RiskSummary
from risklist.wording import percent, verbs


@dataclass(frozen=True, kw_only=True)
class PreviousRun:
    """What earlier scoring runs let pass."""

    sizes: Sequence[tuple[int, float]] = ()  # From the last back: its people, and their change.
    is_new_source: bool = False
    accepted: Mapping[str, float] = field(default_factory=dict)

    def knows(self, name: str, observed: float) -> bool:
        return is_accepted(name.partition(":")[0], observed, earlier=self.accepted.get(name, 0))


def size_drift(actions: Drift, previous: PreviousRun, people: int) -> Iterator[Check]:
    if previous.sizes and people:
        name, (sizes, found) = "population_size", zip(*previous.sizes, strict=True)
        changes = [fold_change(people, size) for size in sizes]
        back = run_to_measure_from(name, changes, found)
        earlier = f"{back + 1} runs ago it" if back else "the last run"
        change = changes[back]
        finding = f"The population has {people:,} rows; {earlier} had {sizes[back]:,}."
        yield from graded(
            actions, name, change, finding, name=name, is_known=previous.is_new_source
        )


def risk_drift(
    actions: Drift,
    previous: PreviousRun,
    risks: RiskSummary,
    population_rate: float,
    profiles: Sequence[Profile],
    goal: str = "prevent",
) -> Iterator[Check]:
    # The risks of a few people stray from the rate by chance, the more as they differ.
    error = max(risks.spread / (risks.mean_risk or 1), 1) / math.sqrt(risks.people)
    name, change = "mean_risk", fold_change(risks.mean_risk, population_rate, log_error=error)
    finding = (
        f"The mean {verbs(goal).risk} is {percent(risks.mean_risk)}; the model was trained for a "
        f"rate of {percent(population_rate)}."
    )
    # Where the features move with the calendar, so does the mean of the risks.
    moves = any(gap > LIMITS[kind][0] for one in profiles for kind, gap in one.swing.items())
    is_known = previous.knows(name, change)
    for check in graded(actions, name, change, finding, name=name, is_known=is_known):
        yield replace(check, high=LIMITS[name][1]) if moves and check.severity == "warn" else check
