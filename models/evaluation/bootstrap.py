"""A Bayesian bootstrap of lift, stratified by label.

Rows are pooled into narrow bins of rank, and each bin's weight is drawn as one gamma variate.
That is the distribution of its rows' summed exponential weights, at a cost that does not grow
with the rows.
"""

import numpy as np

from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.evaluation.strata import Ranking

DRAWS = 2_000
TAILS = (2.5, 97.5)


def lift_draws(
    ranking: Ranking, cases: Flags, scores: Floats, weights: Floats, people: Floats, seed: int
) -> tuple[Floats, Floats]:
    """Draws of the cumulative and the band lift at each cut, one row a draw."""
    total = ranking.people[-1]
    grid = np.r_[np.geomspace(people[0] / 8, total, 200), np.linspace(0, total, 201), people]
    bins = _bins(ranking, scores, grid)
    size = int(bins.max()) + 1
    # Half a row of each label at either end (Jeffreys' prior) gives a stratum with no events,
    # or with nothing else, an interval of some width.
    prior = np.bincount([0, size - 1], [0.5, 0.5]).astype(float)
    events, controls = _draw(bins, cases, weights, (prior, prior), np.random.default_rng(seed))
    found = _found(events, controls, people)
    rate = ranking.events[-1] / total
    with np.errstate(invalid="ignore", divide="ignore"):
        band = np.diff(found, prepend=0, axis=1) / np.diff(people, prepend=0)
    return found / people / rate, band / rate


def difference_draws(
    cases: Flags, first: Floats, second: Floats, weights: Floats, people: float, seed: int
) -> Floats:
    """Draws of the first ranking's lift less the second's, with the same weights for both."""
    grid = people * np.geomspace(1 / 3, 3, 21)
    bins = [
        _bins(Ranking.of(scores, people=weights, events=weights * cases), scores, grid)
        for scores in (first, second)
    ]
    shape = (int(bins[0].max()) + 1, int(bins[1].max()) + 1)
    # One case that only the first finds, and one that only the second does. Without them, three
    # such cases against none would count as proof.
    prior = np.zeros(shape)
    prior[0, -1] = prior[-1, 0] = 1
    # Most pairs of bins are empty, and are not drawn.
    cells = np.ravel_multi_index(bins, shape)
    is_filled = np.bincount(cells, minlength=prior.size) + prior.ravel() > 0
    priors = (prior.ravel()[is_filled], np.zeros(is_filled.sum()))
    numbers = (is_filled.cumsum() - 1)[cells]
    events, controls = _draw(numbers, cases, weights, priors, np.random.default_rng(seed))
    found = []
    for size, places in zip(shape, np.nonzero(is_filled.reshape(shape)), strict=True):
        in_bin = np.eye(size)[places]
        found.append(_found(events @ in_bin, controls @ in_bin, np.array([people]))[:, 0])
    return np.asarray((found[0] - found[1]) / people / np.average(cases, weights=weights))


def _bins(ranking: Ranking, scores: Floats, grid: Floats) -> Integers:
    """Number bins from the top. A score at a grid point gets a bin to itself, to keep its tie."""
    edges = np.unique(-ranking.score_at(grid))
    place = np.searchsorted(edges, -scores, "left") + np.searchsorted(edges, -scores, "right")
    return np.asarray((np.cumsum(np.bincount(place) > 0) - 1)[place])


def _draw(
    bins: Integers,
    cases: Flags,
    weights: Floats,
    priors: tuple[Floats, Floats],
    rng: np.random.Generator,
) -> list[Floats]:
    """Each bin's weight of cases, then of controls. Either label keeps its total."""
    drawn = []
    for rows, prior in zip((cases, ~cases), priors, strict=True):
        sizes = weights[rows]
        mean = np.bincount(bins[rows], sizes, len(prior)) + prior * sizes.mean()
        variance = np.bincount(bins[rows], sizes**2, len(prior)) + prior * sizes.mean() ** 2
        scale = np.divide(variance, mean, out=np.ones(len(prior)), where=mean > 0)
        mass = rng.standard_gamma(mean / scale, (DRAWS, len(prior))) * scale
        drawn.append(mass * (sizes.sum() / mass.sum(axis=1, keepdims=True)))
    return drawn


def _found(events: Floats, controls: Floats, people: Floats) -> Floats:
    start = ((0, 0), (1, 0))
    ranked = np.pad((events + controls).cumsum(axis=1), start)
    found = np.pad(events.cumsum(axis=1), start)
    return np.array([np.interp(people, x, y) for x, y in zip(ranked, found, strict=True)])
