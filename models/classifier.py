"""Any scikit-learn classifier, corrected to the population's rate."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils import assert_all_finite, get_tags
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, has_fit_parameter

from risklist.models.correction import logit_offset, shift
from risklist.models.data.arrays import Floats

METHODS = ("shift", "intercept", "weights", "none")
CLASS_WEIGHTS = ("class_weight", "scale_pos_weight", "is_unbalance", "auto_class_weights")


class PrevalenceCorrectedClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fit on a case/control sample, and predict risks at the population's rate.

    Parameters
    ----------
    estimator : classifier, default=None
        Needs ``predict_proba``, and no class weights of its own. None is a logistic regression.
    population_rate : float, default=None
        The share of cases in the population. None takes the sample's, which corrects nothing.
    method : {"shift", "intercept", "weights", "none"}, default="shift"
        "shift" corrects the predicted odds, and suits any classifier. "intercept" moves a
        logistic model's intercept, to the same effect. "weights" fits on weighted rows.
    pos_label : default=None
        The label of a case. None takes the greater label, as scikit-learn does.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone.
    classes_ : ndarray of shape (2,)
        The labels, in the order of ``predict_proba``'s columns.
    sample_rate_, population_rate_ : float
        The rates between which risks are corrected.

    Examples
    --------
    >>> model = PrevalenceCorrectedClassifier(population_rate=0.01)
    >>> model.fit([[0]] * 4, [1, 0, 0, 0]).predict_proba([[0]]).round(3).tolist()
    [[0.99, 0.01]]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        population_rate: float | None = None,
        method: str = "shift",
        pos_label: object = None,
    ) -> None:
        self.estimator = estimator
        self.population_rate = population_rate
        self.method = method
        self.pos_label = pos_label

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit a clone of the estimator. A weight counts as that many copies of its row."""
        if self.method not in METHODS:
            raise ValueError(f"method is {self.method!r}; expected one of {METHODS}.")
        labels = self._learn_classes(y)
        cases = labels == self.classes_[self._case_column]
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        if weights is not None and (weights.shape != cases.shape or not weights.any()):
            raise ValueError("sample_weight needs one weight a row, and not all of them zero.")
        self.sample_rate_ = rate = float(np.average(cases, weights=weights))
        if not 0 < rate < 1:
            raise ValueError("Only one class has any weight; both classes need some.")
        self.population_rate_ = rate if self.population_rate is None else self.population_rate
        offset = logit_offset(sample_rate=rate, population_rate=self.population_rate_)

        if (
            self.pos_label is None
            and labels.dtype.kind in "OUS"
            and rate >= 0.5 > self.population_rate_
        ):
            warnings.warn(
                f"'{self.classes_[1]}' is taken as the rare case because it sorts last, but it is "
                f"{rate:.0%} of the labels. Name the case's label with pos_label.",
                stacklevel=2,
            )

        self.estimator_ = clone(self._base())
        if self.method != "none" and weighs_classes(self.estimator_):
            raise ValueError(
                "The estimator has class weights of its own, so its risks are not at the sample's "
                "rate and the correction would be wrong. Remove them."
            )
        if self.method == "weights":
            target = self.population_rate_
            by_class = np.where(cases, target / rate, (1 - target) / (1 - rate))
            weights = by_class if weights is None else by_class * weights
        fit_weighted(self.estimator_, X, labels, weights)
        if self.method == "intercept":
            final = _final_step(self.estimator_)[1]
            if not isinstance(final, LogisticRegression):
                raise ValueError('method="intercept" needs a logistic regression; use "shift".')
            final.intercept_ = final.intercept_ + (offset if self._case_column else -offset)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability in the population, in the order of ``classes_``."""
        check_is_fitted(self)
        risk = self.estimator_.predict_proba(X)[:, self._case_column]
        if self.method == "shift":
            risk = shift(risk, sample_rate=self.sample_rate_, population_rate=self.population_rate_)
        return np.column_stack([1 - risk, risk] if self._case_column else [risk, 1 - risk])

    def predict(self, X: Any) -> Any:
        """Return the likelier label. For a rare event, rank by ``predict_proba`` instead."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        # Corrected to a rare rate, the likelier label is nearly always the control's.
        tags.classifier_tags.poor_score = True
        inner = get_tags(self._base()).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        return tags

    def _base(self) -> Any:
        return LogisticRegression() if self.estimator is None else self.estimator

    def _learn_classes(self, y: ArrayLike) -> Any:
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        if type_of_target(labels, input_name="y") != "binary":
            raise ValueError("Only binary classification is supported.")
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise ValueError("y has one class or none; expected cases and controls.")
        if self.pos_label is not None and self.pos_label not in self.classes_.tolist():
            raise ValueError(f"pos_label is {self.pos_label!r}; the labels are {self.classes_}.")
        self._case_column = int(self.pos_label is None or self.classes_[1] == self.pos_label)
        return labels


def fit_weighted(estimator: Any, X: Any, y: Any, weights: Floats | None) -> None:
    """Fit in place, handing any weights to a pipeline's last step."""
    if weights is None:
        estimator.fit(X, y)
        return
    prefix, final = _final_step(estimator)
    if not has_fit_parameter(final, "sample_weight"):
        raise ValueError(f'{type(final).__name__} takes no weights; use the "shift" correction.')
    if isinstance(final, HistGradientBoostingClassifier) and not final.l2_regularization:
        # Unpenalised, a leaf of light cases takes a step of learning_rate / population_rate logits.
        final.set_params(l2_regularization=1.0)
    estimator.fit(X, y, **{f"{prefix}sample_weight": weights})


def weighs_classes(estimator: Any) -> bool:
    """Whether it, or an estimator inside it, favours one label. XGBoost and its kin included."""
    return any(
        name.rpartition("__")[2] in CLASS_WEIGHTS and value not in (None, False, 1)
        for name, value in estimator.get_params().items()
    )


def _final_step(estimator: Any) -> tuple[str, Any]:
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator
