"""Whether the population and its risks have drifted, from training and from the previous run."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from risklist.models.data.arrays import Floats
from risklist.models.data.features import Feature
from risklist.models.data.profile import Profile, drift, fold_change
from risklist.settings.study import Drift
from risklist.tasks.checks.drift_limits import graded, is_accepted, run_to_measure_from
from risklist.tasks.checks.enforcing import Check
from risklist.tasks.score.cut_offs import RiskSummary
from risklist.wording import percent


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


def feature_drift(
    actions: Drift,
    previous: PreviousRun,
    features: Sequence[Feature],
    profiles: Sequence[Profile],
    matrix: Floats,
    lost: Collection[str],
) -> Iterator[Check]:
    """`matrix` is a coded sample of the population. `lost` are leading features gone flat."""
    for feature, trained, column in zip(features, profiles, matrix.T, strict=True):
        gaps = drift(feature, trained, column)
        recipe = feature.recipe
        if recipe and not recipe.window_days:
            # What is counted over all time grows with the calendar. Its windows show a real change.
            gaps.pop("distribution", None)
        if recipe and recipe.of:
            # Rows with no key are scored, though they may not have been learnt from.
            gaps.pop("missing_share", None)
        if feature.name in lost:
            gaps["missing_share" if np.isnan(column).all() else "distribution"] = 1
        for check, gap in gaps.items():
            name, finding = (
                f"{check}:{feature.name}",
                _finding(check, gap, feature, trained, column),
            )
            # A new intake has no events yet. But what was never missing is so for lack of a key.
            lacks_key = recipe and recipe.of and check == "missing_share" and not trained.missing
            is_known = previous.knows(name, gap) or bool(recipe and not lacks_key)
            yield from graded(actions, check, gap, finding, name=name, is_known=is_known)


def risk_drift(
    actions: Drift, previous: PreviousRun, risks: RiskSummary, population_rate: float
) -> Iterator[Check]:
    # The risks of a few people stray from the rate by chance, the more as they differ.
    error = max(risks.spread / (risks.mean_risk or 1), 1) / math.sqrt(risks.people)
    name, change = "mean_risk", fold_change(risks.mean_risk, population_rate, log_error=error)
    finding = (
        f"The mean risk is {percent(risks.mean_risk)}; the model was trained for a rate of "
        f"{percent(population_rate)}."
    )
    yield from graded(
        actions, name, change, finding, name=name, is_known=previous.knows(name, change)
    )


def _finding(check: str, gap: float, feature: Feature, trained: Profile, column: Floats) -> str:
    if check == "missing_share":
        return (
            f"{feature.name} is missing in {percent(np.isnan(column).mean())} of the population, "
            f"against {percent(trained.missing)} in training."
        )
    if check == "unseen_categories":
        return (
            f"{feature.name} has a category that the model does not know in "
            f"{percent((column == feature.other).mean())} of the population."
        )
    if np.nanmin(column) == np.nanmax(column):
        return f"{feature.name} has one value for the whole population, and varied in training."
    return (
        f"{feature.name} is distributed unlike in training: at least {percent(gap, 2)} of the "
        "population has moved."
    )
