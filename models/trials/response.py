"""How one arm changes the odds of the event, and the fitting of that against the control arm."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from scipy.special import expit

from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.evaluation.dependence import widening
from risklist.models.trials.traits import Binned, Term, Trait, leads, line_through, values_of

# What the odds ratio varies with, from the simplest on.
Shape = Literal["nothing", "risk", "features"]
SHAPES: tuple[Shape, ...] = ("nothing", "risk", "features")
# Column 0 of every matrix here is the logit of the risk without contact. The features follow.
RISK = 0
MOST_TERMS = 8
# In squared standard errors, beyond what the number of columns accounts for.
ENTRY = 3.0
# A prior with a standard deviation of 2 logits, which keeps an arm with no events finite.
PENALTY = 0.25


@dataclass(frozen=True)
class Response:
    """An arm's log odds ratio: a level, plus a slope for each term."""

    level: float
    terms: tuple[Term, ...] = ()
    slopes: tuple[float, ...] = ()

    @property
    def columns(self) -> list[int]:
        return list(dict.fromkeys(trait.column for term in self.terms for trait in term))

    @property
    def shape(self) -> Shape:
        return "features" if any(self.columns) else "risk" if self.terms else "nothing"

    def shifts(self, matrix: Floats) -> Floats:
        """Each row's log odds ratio."""
        shifts = np.full(len(matrix), self.level)
        for term, slope in zip(self.terms, self.slopes, strict=True):
            shifts += slope * values_of(term, matrix)
        return shifts

    def changes(self, matrix: Floats) -> Floats:
        return changes_by(self.shifts(matrix), matrix)

    def on_columns(self, kept: list[int]) -> Self:
        """For a matrix that has only these columns."""
        terms = (
            tuple(replace(trait, column=kept.index(trait.column)) for trait in term)
            for term in self.terms
        )
        return replace(self, terms=tuple(terms))

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_data(cls, stored: dict[str, Any]) -> Self:
        terms = tuple(tuple(Trait(**trait) for trait in term) for term in stored["terms"])
        return cls(stored["level"], terms, tuple(stored["slopes"]))


def changes_by(shifts: Floats, matrix: Floats) -> Floats:
    """What log odds ratios add to each row's probability of the event."""
    return np.asarray(expit(matrix[:, RISK] + shifts) - expit(matrix[:, RISK]))


@dataclass(frozen=True)
class Pair:
    """The rows of one arm and of the control arm, sampled by label at the same rates in both.

    Such sampling leaves odds ratios as they are, so the rows need no weights.
    """

    matrix: Floats
    columns: list[Binned]
    cases: Flags
    is_treated: Flags
    people: Integers  # Equal for the rows of one person.

    def take(self, rows: Flags) -> Self:
        columns = [column.take(rows) for column in self.columns]
        matrix = np.asfortranarray(self.matrix[rows])
        return type(self)(
            matrix, columns, self.cases[rows], self.is_treated[rows], self.people[rows]
        )


@dataclass(frozen=True)
class Fitted:
    """A logistic regression on the risk, the arm, and each term alone and with the arm.

    A term enters alone as well, or an error in the risks would pass for a difference in effect.
    """

    terms: tuple[Term, ...]
    design: Floats  # A row a coefficient.
    coefficients: Floats
    last_error: float  # The last coefficient's standard error.
    risks: Floats

    @property
    def response(self) -> Response:
        level, *slopes = self.coefficients[2::2].tolist()
        return Response(level, self.terms, tuple(slopes))

    @property
    def last_strength(self) -> float:
        return float((self.coefficients[-1] / self.last_error) ** 2)

    def pulls(self, pair: Pair) -> tuple[Floats, Floats]:
        """Each row's score for a change in its log odds ratio, and that score's variance."""
        variances = self.risks * (1 - self.risks)
        contrast = pair.is_treated - np.average(pair.is_treated, weights=variances)
        return contrast * (pair.cases - self.risks), contrast**2 * variances

    def with_term(self, term: Term, pair: Pair) -> "Fitted":
        values = values_of(term, pair.matrix)
        design = np.vstack([self.design, values, values * pair.is_treated])
        return _newton((*self.terms, term), design, pair, np.r_[self.coefficients, 0, 0])


def fit_constant(pair: Pair) -> Fitted:
    logits = pair.matrix[:, RISK] - pair.matrix[:, RISK].mean()
    design = np.vstack([np.ones(len(logits)), logits, pair.is_treated])
    odds = (pair.cases.sum() + 0.5) / ((~pair.cases).sum() + 0.5)
    return _newton((), design, pair, np.array([math.log(odds), 0.5, 0]))


def fit_shapes(pair: Pair) -> dict[Shape, Response]:
    constant, line = fit_constant(pair), line_through(RISK, pair.matrix[:, RISK])
    by_risk = constant.with_term((line,), pair) if line else constant
    fits = (constant, by_risk, _add_terms(constant, pair))
    return {shape: fit.response for shape, fit in zip(SHAPES, fits, strict=True)}


def _add_terms(fit: Fitted, pair: Pair) -> Fitted:
    """Add the most promising term for as long as it stands out from all that were tried."""
    entry = ENTRY + 2 * math.log(len(pair.columns))
    while len(fit.terms) < MOST_TERMS:
        strength, toll, term = max(
            _candidates(fit, pair), key=lambda found: found[0] - found[1], default=(0, 0, ())
        )
        # The search understates a term that resembles those already in, so the fit decides.
        if strength < (entry + toll) / (2 if fit.terms else 1):
            break
        larger = fit.with_term(term, pair)
        if larger.last_strength < entry + toll:
            break
        fit = larger
    return fit


def _candidates(fit: Fitted, pair: Pair) -> Iterator[tuple[float, float, Term]]:
    """Each column's best trait, among everyone and on each side of the first step that is in."""
    scores, information = fit.pulls(pair)
    steps = [term[0] for term in fit.terms if len(term) == 1 and term[0].kind != "line"]
    parents: list[Term] = [(), *((side,) for step in steps[:1] for side in (step, step.reversed()))]
    for parent in parents:
        inside = values_of(parent, pair.matrix)
        for lead in leads(pair.columns, scores * inside, information * inside):
            if (term := (*parent, lead.trait)) not in fit.terms:
                yield lead.strength, lead.toll + 2 * len(parent), term


def _newton(terms: tuple[Term, ...], design: Floats, pair: Pair, start: Floats) -> Fitted:
    """scikit-learn gives no standard errors, and takes many times as long on so few columns."""
    penalty = np.r_[1e-9, np.full(len(start) - 1, PENALTY)]
    coefficients, cases = start.astype(float), pair.cases
    for _ in range(50):
        risks = expit(coefficients @ design)
        covariance = np.linalg.inv(design * (risks * (1 - risks)) @ design.T + np.diag(penalty))
        step = covariance @ (design @ (cases - risks) - penalty * coefficients)
        # A long step may overshoot.
        coefficients += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 0.01:
            break
    # A person's rows may share an arm, and whatever the risks miss about that person.
    factor = widening(covariance[-1] @ design * (cases - risks), cases, pair.people)
    return Fitted(terms, design, coefficients, factor * math.sqrt(covariance[-1, -1]), risks)
