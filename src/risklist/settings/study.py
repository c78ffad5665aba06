"""A study's settings. docs/study.md explains each key."""

import codecs
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from risklist import limits

DEFAULT_STRATA = tuple(
    [Decimal(n) / 1000 for n in range(1, 10)] + [Decimal(n) / 100 for n in range(1, 101)]
)
BUILT_IN = ("logistic", "boosted_trees")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _with_everyone(strata: tuple[Decimal, ...]) -> tuple[Decimal, ...]:
    return tuple(sorted({*strata, Decimal(1)}))


def _require_distinct(what: str, names: Iterable[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"two {what} are named {twice[0]!r}; give each its own name")


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
Marks = Annotated[tuple[Annotated[str, BeforeValidator(_as_text)], ...], BeforeValidator(_listed)]
Label = Annotated[Text, BeforeValidator(_as_text)]
Share = Annotated[float, Field(ge=0, le=1)]
PositiveShare = Annotated[float, Field(gt=0, le=1)]
Rate = Annotated[float, Field(gt=0, lt=1)]
Money = Annotated[Decimal, Field(ge=0, lt=10**14, decimal_places=4)]
Strata = Annotated[
    tuple[Annotated[Decimal, Field(gt=0, le=1, decimal_places=6)], ...],
    Field(max_length=limits.STRATA),
    AfterValidator(_with_everyone),
]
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
Role = Literal["history", "population", "exclude", "outcomes"]
DriftAction = Literal["auto", "fail", "warn", "off"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class ReadOptions(Section):
    delimiter: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    skip: Annotated[int, Field(ge=0, le=10_000)] | None = None
    date_format: Text | None = None
    missing: Marks = ()
    strip: Marks = ()
    sheet: Label | None = None

    @field_validator("delimiter", mode="before")
    @classmethod
    def _tab_as_typed(cls, delimiter: Any) -> Any:
        return "\t" if delimiter in ("\\t", "tab") else delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError(f"{encoding!r} is no encoding; try cp1252 or utf-16") from None

    @field_validator("date_format")
    @classmethod
    def _in_percent_codes(cls, written: str | None) -> str | None:
        if written and not re.search("%[Yy]", written):
            raise ValueError(f'{written!r} has no year, %Y or %y; write it as in "%d/%m/%Y"')
        return written

    @field_validator("strip")
    @classmethod
    def _keeps_the_value(cls, symbols: tuple[str, ...]) -> tuple[str, ...]:
        if harmful := [symbol for symbol in symbols if re.search(r"[-−()\d]|^$", symbol)]:
            raise ValueError(f"dropping {harmful[0]!r} would change a number's value or sign")
        return symbols

    @property
    def decimal_mark(self) -> str | None:
        """As given, or else the mark that is not stripped as the thousands mark."""
        return self.decimal or ("," if "." in self.strip else "." if "," in self.strip else None)

    @model_validator(mode="after")
    def _keeps_the_decimal_mark(self) -> Self:
        if self.decimal_mark in self.strip:
            raise ValueError(f"{self.decimal_mark!r} cannot be both the decimal mark and stripped")
        return self


class Read(ReadOptions):
    history: ReadOptions | None = None
    population: ReadOptions | None = None
    exclude: ReadOptions | None = None
    outcomes: ReadOptions | None = None

    def options(self, role: Role) -> ReadOptions:
        shared = self.model_dump(include=set(ReadOptions.model_fields))
        own = getattr(self, role) or ReadOptions()
        return ReadOptions.model_construct(**shared | own.model_dump(exclude_unset=True))


class Data(Section):
    history: Text
    population: Text | None = None
    outcomes: Text | None = None
    id: Text | None = None
    label: Text
    positive: Label | None = None
    population_rate: Rate | None = None
    time: Text | None = None
    horizon_days: Annotated[int, Field(ge=0, le=36_500)] = 0
    holdout_from: date | None = None
    outcomes_through: date | None = None
    features: Annotated[Names, Field(min_length=1, max_length=limits.FEATURES)] | None = None
    categorical: Names = ()
    ignore: Names = ()
    carry: Names = ()

    @model_validator(mode="after")
    def _one_role_a_column(self) -> Self:
        if not self.time and (self.horizon_days or self.holdout_from or self.outcomes_through):
            raise ValueError("horizon_days, holdout_from and outcomes_through need data.time")
        roles = [name.casefold() for name in (self.id, self.label, self.time) if name]
        if len(set(roles)) < len(roles):
            raise ValueError("id, label and time must be different columns")
        taken = {*roles, *(name.casefold() for name in self.ignore)}
        if both := [name for name in self.features or () if name.casefold() in taken]:
            raise ValueError(
                f"{both[0]!r} is in features and is also the id, label, time or ignored"
            )
        return self


class Sample(Section):
    controls_per_case: Annotated[int, Field(ge=1, le=10_000)] = 20
    max_cases: Annotated[int, Field(ge=100)] = 20_000


class Drift(Section):
    prevalence: DriftAction = "auto"
    population_size: DriftAction = "auto"
    missing_share: DriftAction = "auto"
    unseen_categories: DriftAction = "auto"
    distribution: DriftAction = "auto"
    mean_risk: DriftAction = "auto"


class Checks(Section):
    prevalence: tuple[Share, Share] | None = None
    # Five folds, each with its own early-stopping split, need this many to hold a case each.
    min_cases: Annotated[int, Field(ge=10)] = 50
    drift: Drift = Drift()

    @field_validator("prevalence")
    @classmethod
    def _low_then_high(cls, band: tuple[float, float] | None) -> tuple[float, float] | None:
        if band and band[0] >= band[1]:
            raise ValueError("the band is [low, high], and low must be below high")
        return band


class Candidate(Section):
    name: Text
    estimator: Text | None = None
    rank_by: Text | None = None
    ascending: bool = False
    params: dict[str, Any] = {}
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
        if self.estimator and self.estimator not in BUILT_IN and not {".", ":"} & {*self.estimator}:
            raise ValueError(
                f"{self.estimator!r} is no estimator; use logistic, boosted_trees or an import "
                "path such as sklearn.ensemble.RandomForestClassifier"
            )
        return self


class Model(Section):
    candidates: Annotated[
        tuple[Candidate, ...],
        BeforeValidator(_listed),
        Field(min_length=1, max_length=limits.CANDIDATES),
    ] = tuple(Candidate(name=name, estimator=name) for name in BUILT_IN)
    correction: Correction = "shift"
    threshold: Rate | None = None
    promotion: Literal["auto", "manual"] = "auto"

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        _require_distinct("candidates", (candidate.name for candidate in self.candidates))
        return self


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Scoring(Section):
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


class Intervention(Section):
    name: Text
    cost: Money
    reach: PositiveShare = 1.0
    participation: PositiveShare = 1.0
    efficacy: PositiveShare
    capacity: Annotated[int, Field(ge=0)] | None = None

    @property
    def effect(self) -> float:
        return self.reach * self.participation * self.efficacy


class Campaign(Section):
    name: Text
    budget: Money | None = None
    contacts: Annotated[int, Field(ge=0, le=limits.LIST_PEOPLE)] | None = None
    recall: PositiveShare | None = None
    value: Money | None = None
    interventions: Annotated[
        tuple[Intervention, ...], Field(min_length=1, max_length=limits.INTERVENTIONS)
    ]
    eligible: Text | None = None
    exclude: Names = ()
    cooldown_days: Annotated[int, Field(ge=0, le=36_500)] = 0
    control_share: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    allow_overlap: bool = False

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        _require_distinct("interventions", (option.name for option in self.interventions))
        if all(bound is None for bound in (self.budget, self.contacts, self.recall, self.value)):
            raise ValueError("a campaign needs a bound: budget, contacts, recall or value")
        return self


class Settings(Section):
    # Results are filed under the name, and macOS spells a file name's accents in its own way.
    name: Annotated[Label, AfterValidator(lambda name: unicodedata.normalize("NFC", name))]
    database: Text | None = None
    results: Text = "results.duckdb"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    wait_seconds: Annotated[float, Field(ge=0, le=86_400)] = 60
    data: Data
    read: Read = Read()
    sample: Sample = Sample()
    checks: Checks = Checks()
    model: Model = Model()
    scoring: Scoring = Scoring()
    campaigns: Annotated[tuple[Campaign, ...], Field(max_length=limits.CAMPAIGNS)] = ()
    # Set by load_study, never by the file.
    folder: Path = Field(exclude=True)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _require_distinct("campaigns", (campaign.name for campaign in self.campaigns))
        if not self.data.id and any(c.cooldown_days or c.exclude for c in self.campaigns):
            raise ValueError(
                "cooldown_days and exclude need data.id: a row's number does not identify a person"
            )
        return self

    @property
    def results_path(self) -> Path:
        return self.locate(self.results).resolve()

    @property
    def database_path(self) -> Path | None:
        return self.locate(self.database).resolve() if self.database else None

    def locate(self, path: str) -> Path:
        return self.folder / os.path.expanduser(path)
