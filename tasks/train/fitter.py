"""Fits candidates on a sample. What two share, as a blend shares its parts, is done once."""

import json
from typing import Any

from risklist.errors import RisklistError
from risklist.models.data.dataset import Dataset
from risklist.models.data.features import Feature
from risklist.models.estimators.cross_fitting import BLENDED, FOLDS, CrossFit, cross_fit
from risklist.settings.model import BUILT_IN, Candidate
from risklist.settings.study import Settings
from risklist.tasks.past.event import Event
from risklist.tasks.train.sampling import Sample

# A penalty or a size of tree that was chosen on this share of the cases holds for them all.
SHARE_TO_TUNE_ON = 0.5
# With this many cases, the mean of three fits is as good as that of five, at half the cost. Where
# no period is held out, single fits are what is measured, so each still needs four fifths.
PLENTY_OF_CASES, FEWER_FOLDS = 2_000, 3


# No dataclass: Prefect would walk through every tree on the way to each task.
class Fitter:
    def __init__(self, study: Settings, sample: Sample) -> None:
        self.study, self.sample = study, sample
        self._rows: Dataset | None = None
        self._fits: dict[tuple[str, bool], CrossFit] = {}

    def rows(self, candidate: Candidate) -> Dataset:
        sample = self.sample
        if candidate.rank_by:
            return sample.load((sample.rules[candidate.rank_by],))
        is_plain = candidate.resampler or candidate.estimator not in BUILT_IN
        return self.load(tuple(f.plain() if is_plain else f for f in sample.features))

    def load(self, features: tuple[Feature, ...]) -> Dataset:
        if self._rows is None or self._rows.features != features:
            self._rows = self.sample.load(features)
        return self._rows

    def measured(self, candidate: Candidate) -> CrossFit:
        """The fit that held-out rows judge: on the earlier period, if a later one is held out."""
        return self._fit(candidate, is_whole=not self.sample.holdout_from)

    def final(self, candidate: Candidate) -> CrossFit:
        """The fit that scores, which learns from every row."""
        return self._fit(candidate, is_whole=True)

    def _fit(self, candidate: Candidate, *, is_whole: bool) -> CrossFit:
        correction = candidate.correction or self.study.model.correction
        recipe = candidate.model_dump(exclude={"name"}) | {"correction": correction}
        if (key := (json.dumps(recipe, default=str), is_whole)) not in self._fits:
            parts = {
                name: self._fit(Candidate(name=name, correction=correction), is_whole=is_whole)
                for name in (BLENDED if candidate.estimator == "blend" else ())
            }
            self._fits[key] = self._cross_fit(candidate, parts, is_whole=is_whole)
        return self._fits[key]

    def _cross_fit(
        self, candidate: Candidate, parts: dict[str, CrossFit], *, is_whole: bool
    ) -> CrossFit:
        study, rows, count = self.study, self.rows(candidate), FOLDS
        if self.sample.holdout_from:
            earlier = self.sample.periods(Event.of(study))[0]
            if not is_whole:
                rows = rows.take(earlier)
            elif not parts and rows.cases[earlier].sum() >= SHARE_TO_TUNE_ON * rows.cases.sum():
                tuned: dict[str, Any] = {"params": self.measured(candidate).params}
                candidate = candidate.model_copy(update=tuned)
            count = FEWER_FOLDS if rows.cases.sum() >= PLENTY_OF_CASES else FOLDS
        try:
            return cross_fit(
                candidate,
                rows,
                correction=study.model.correction,
                seed=study.seed,
                parts=parts,
                count=count,
            )
        except (RisklistError, MemoryError):
            raise
        except Exception as error:  # A user's estimator may raise anything.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise RisklistError(
                f"The candidate {candidate.name} could not be fitted: {cause}"
            ) from error
