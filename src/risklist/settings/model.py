"""[sample], [model] and [scoring]: how risks are learnt and given."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    field_validator,
    model_validator,
)

from risklist import limits
from risklist.errors import SettingsError
from risklist.settings.fields import (
    DEFAULT_STRATA,
    Rate,
    Section,
    Strata,
    Text,
    listed,
    require_distinct,
)

BUILT_IN = ("logistic", "boosted_trees", "blend")


Correction = Literal["shift", "weights", "none"]
Resampler = Literal[
    "random_over",
    "random_under",
    "smote",
    "adasyn",
    "smote_tomek",
    "smote_enn",
    "cluster_centroids",
]


class SampleSettings(Section):
    controls_per_case: Annotated[int, Field(ge=1, le=10_000)] = 20
    max_cases: Annotated[int, Field(ge=100)] = 20_000

    def sizes(self, *, cases: int, controls: int) -> tuple[int, int]:
        """How many cases and controls to draw from so many."""
        cases = min(cases, self.max_cases)
        controls = min(controls, cases * self.controls_per_case)
        if cases + controls > limits.SAMPLE_ROWS:
            raise SettingsError(
                f"The sample would have {cases + controls:,} rows; the limit is "
                f"{limits.SAMPLE_ROWS:,}. Lower sample.max_cases or sample.controls_per_case."
            )
        return cases, controls


class Candidate(Section):
    name: Text
    estimator: Text | None = None
    rank_by: Text | None = None
    ascending: bool = False
    params: dict[str, Any] = Field(default_factory=dict)
    correction: Correction | None = None
    resampler: Resampler | None = None

    @model_validator(mode="before")
    @classmethod
    def _named_by_default(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"estimator": given}
        if not isinstance(given, dict):
            return given
        if "name" not in given:
            kind = str(given.get("estimator") or given.get("rank_by") or "candidate")
            return given | {"name": kind.replace(":", ".").rpartition(".")[2]}
        if not given.get("estimator") and not given.get("rank_by") and given["name"] in BUILT_IN:
            return given | {"estimator": given["name"]}
        return given

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.estimator is None) == (self.rank_by is None):
            raise ValueError("a candidate needs either estimator or rank_by")
        if self.rank_by and (self.params or self.resampler):
            raise ValueError("a rank_by rule takes no params and no resampler")
        if self.estimator == "blend" and (self.params or self.resampler):
            raise ValueError("blend takes no params and no resampler")
        if self.estimator and self.estimator not in BUILT_IN and not {".", ":"} & {*self.estimator}:
            raise ValueError(
                f"{self.estimator!r} is no estimator; use logistic, boosted_trees, blend or an "
                "import path such as sklearn.ensemble.RandomForestClassifier"
            )
        return self


class Model(Section):
    candidates: Annotated[
        tuple[Candidate, ...],
        BeforeValidator(listed),
        Field(min_length=1, max_length=limits.CANDIDATES),
    ] = tuple(Candidate(name=name, estimator=name) for name in BUILT_IN)
    correction: Correction = "shift"
    threshold: Rate | None = None
    promotion: Literal["auto", "manual"] = "auto"

    @property
    def ranked_by(self) -> tuple[str, ...]:
        """The columns that the rules among the candidates rank by."""
        return tuple(candidate.rank_by for candidate in self.candidates if candidate.rank_by)

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        require_distinct("candidates", (candidate.name for candidate in self.candidates))
        return self


class ScoringSettings(Section):
    batch_rows: Annotated[int, Field(ge=1)] = 1_000_000
    memory_limit: str | None = None
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None
    strata: Strata = DEFAULT_STRATA
    dask_address: Text | None = None

    @field_validator("memory_limit")
    @classmethod
    def _a_size(cls, size: str | None) -> str | None:
        number = (size or "1GB").upper().removesuffix("B").removesuffix("I")
        if (
            number[-1:] not in ("M", "G", "T")
            or not number[:-1].strip().replace(".", "", 1).isdigit()
        ):
            raise ValueError(f'{size!r} is no size; write one such as "500MB" or "4GB"')
        return size
