"""Which of the model's features have drifted since training, and whether that is worth a warning.

A break, such as a column that goes empty or changes its unit, is always told. Any lesser change is
told only if the calendar does not explain it, and the model uses the features that have it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from risklist.models.data.arrays import Floats
from risklist.models.data.features import Feature
from risklist.models.data.profile import Profile, drift, has_gone_flat, share_outside
from risklist.models.data.recipes import Recipe
from risklist.settings.study import Drift
from risklist.tasks.checks.drift_limits import LIMITS, graded
from risklist.tasks.checks.enforcing import Check
from risklist.tasks.score.drift import PreviousRun
from risklist.wording import listing, percent

# Lesser changes warn once the features that have them carry this share of the model's weight.
WEIGHT_TO_WARN = 0.1
# A new month may lie further out than any in history, but the calendar explains only so much.
SWINGS_EXPLAINED = 1.5
# So many people with events, and none with a value, is an empty column.
FEWEST_WITH_EVENTS = 30
# These are in their column's own unit, where counts, sums and ages grow with time.
OF_VALUES = ("last", "last_category", "mean", "min", "max")
NAMED_FEATURES = 3


@dataclass(frozen=True, kw_only=True)
class Change:
    feature: str
    check: Check
    is_break: bool
    allowed: float  # The limit at which it would be one.


def feature_drift(
    actions: Drift,
    previous: PreviousRun,
    features: Sequence[Feature],
    profiles: Sequence[Profile],
    matrix: Floats,
    weights: Callable[[], Mapping[str, float]],
) -> list[Check]:
    """`matrix` is a coded sample of the population.

    `weights` gives each feature's share of the model's use, and is called only if one has changed.
    """
    columns = dict(zip(features, matrix.T, strict=True))
    changes = [
        change
        for feature, trained in zip(features, profiles, strict=True)
        for change in _changes(actions, previous, feature, trained, columns, weights)
    ]
    found = [c for c in changes if c.check.severity == "warn" and _is_past(c.check)]
    if not found:
        return [change.check for change in changes]
    weight = weights()
    if sum(weight[name] for name in {change.feature for change in found}) < WEIGHT_TO_WARN:
        found, slight = [c for c in found if c.is_break], [c for c in found if not c.is_break]
        changes = [_let_pass(change) if change in slight else change for change in changes]
    found.sort(key=lambda c: (not c.is_break, -weight[c.feature] * c.check.observed))
    warning = _in_one_line(found, weight) if found else ""
    return [replace(change.check, warning=warning) for change in changes]


def _is_past(check: Check) -> bool:
    return check.high is not None and check.observed > check.high


def _let_pass(change: Change) -> Change:
    return replace(change, check=replace(change.check, high=change.allowed))


def _in_one_line(found: Sequence[Change], weight: Mapping[str, float]) -> str:
    _, *others = names = list(dict.fromkeys(change.feature for change in found))
    share = sum(weight[name] for name in names)
    amount = percent(share, 2) if share >= 0.01 else "under 1%"
    if not others:
        return f"{found[0].check.message} The model puts {amount} of its weight on it."
    if len(others) > NAMED_FEATURES:
        others = [*others[: NAMED_FEATURES - 1], f"{len(others) - NAMED_FEATURES + 1} more"]
    return (
        f"{found[0].check.message} Also changed: {listing(others)}. The model puts {amount} of its "
        f"weight on these {len(names)} features."
    )


def _changes(
    actions: Drift,
    previous: PreviousRun,
    feature: Feature,
    trained: Profile,
    columns: Mapping[Feature, Floats],
    weights: Callable[[], Mapping[str, float]],
) -> Iterator[Change]:
    column, recipe = columns[feature], feature.recipe
    gaps, broken = drift(feature, trained, column), set()
    if recipe and not recipe.window_days:
        # What is counted over all time grows with the calendar. Its windows show a real change.
        gaps.pop("distribution", None)
    if recipe and recipe.of:
        # Rows with no key are scored, though they may not have been learnt from.
        gaps.pop("missing_share", None)
    if has_gone_flat(feature, trained, column) and not _has_no_events(recipe, trained, columns):
        broken.add(flat := "missing_share" if np.isnan(column).all() else "distribution")
        # A leading feature moves the risks at least half as much as the strongest does.
        if weights()[feature.name] >= max(weights().values()) / 2:
            gaps[flat] = 1
    is_in_own_unit = not recipe or recipe.statistic in OF_VALUES
    if is_in_own_unit and share_outside(trained, column) > LIMITS["distribution"][0]:
        broken.add("distribution")
    for kind, gap in gaps.items():
        name, finding = f"{kind}:{feature.name}", _finding(kind, gap, feature, trained, column)
        # A new intake has no events yet. But what was never missing is so for lack of a key.
        lacks_key = recipe and recipe.of and kind == "missing_share" and not trained.missing
        is_known = previous.knows(name, gap) or bool(recipe and not lacks_key)
        swing, (limit, allowed) = trained.swing.get(kind, 0), LIMITS[kind]
        allowed = max(allowed, swing + limit) if recipe else allowed
        is_break = kind in broken or gap > allowed
        for check in graded(actions, kind, gap, finding, name=name, is_known=is_known):
            change = Change(feature=feature.name, check=check, is_break=is_break, allowed=allowed)
            if swing > limit and not is_break and check.severity == "warn":
                explained = min(SWINGS_EXPLAINED * swing + limit, allowed)
                change = replace(change, check=replace(check, high=explained))
            yield change


def _has_no_events(
    recipe: Recipe | None, trained: Profile, columns: Mapping[Feature, Floats]
) -> bool:
    """Whether a feature is blank only because hardly anyone has had an event to compute it from."""
    if not recipe or not recipe.events or (recipe.of and not trained.missing):
        return False
    if recipe.statistic not in OF_VALUES:
        return bool(trained.swing)
    window = recipe.window_days or np.inf
    with_events = [
        (column <= window if other.statistic == "days_since_last" else column > 0).sum()
        for feature, column in columns.items()
        if (other := feature.recipe) and other.events == recipe.events and not other.category
        if other.statistic == "days_since_last"
        or (other.statistic == "count" and other.window_days == recipe.window_days)
    ]
    return bool(with_events) and max(with_events) < FEWEST_WITH_EVENTS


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
