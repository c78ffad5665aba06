"""With [trial]: reads the arms, checks that they look randomised, and learns what each does."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from risklist import limits, sql
from risklist.errors import SettingsError
from risklist.models.data.arrays import Integers
from risklist.models.data.features import Feature
from risklist.models.estimators.cross_fitting import FOLDS
from risklist.models.estimators.risk_model import RiskModel
from risklist.models.trials.balance import worst_imbalance
from risklist.models.trials.baseline import held_out_logits, trial_folds
from risklist.models.trials.best_helped import works_best_where
from risklist.models.trials.evidence import BANDS, Measured
from risklist.models.trials.learning import CONTROL, Learnt, TrialModel, learn_effects
from risklist.settings.study import Settings, Trial
from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.db import Record, connect, fetch_all, select_from
from risklist.tasks.past.rows import History
from risklist.tasks.past.trial_arms import arm_key, require_arms
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.types.shapes import MARKS
from risklist.tasks.store.models import trusted_estimators
from risklist.tasks.train.fitting import Fit
from risklist.tasks.train.narrowing import narrow_sample
from risklist.tasks.train.sampling import FEWEST_CASES_A_PERIOD, Sample

log = logging.getLogger(__name__)

NO_ARM = -2
# Beside the arms, for their other spellings and for marks of a missing value.
SPELLINGS = 100
FEWEST_ROWS_AN_ARM = 30


@dataclass(frozen=True)
class Arm:
    name: str
    spellings: tuple[str, ...]
    cases: float
    controls: float  # Of the population, where history is itself a sample.


@dataclass(frozen=True)
class Arms:
    control: Arm
    others: tuple[Arm, ...]
    sample: Sample  # Of all arms.

    def of_rows(self) -> Integers:
        """Each sampled row's place in `others`, CONTROL or NO_ARM."""
        arms = enumerate((self.control, *self.others), start=CONTROL)
        places = {spelling: place for place, arm in arms for spelling in arm.spellings}
        cells = pq.read_table(self.sample.file, columns=["arm"])[0].to_pandas()
        return np.asarray(cells.map(places).fillna(NO_ARM), int)


@step
def read_arms(run: Run, trial: Trial, history: History, sample: Sample) -> Arms:
    cells = {"arm": history.as_typed(history.location.require(trial.arm, "trial.arm"))}
    cells |= {"is_case": history.labels.is_case, "is_settled": history.is_settled}
    with connect(history.workspace) as con:
        query = sql.load("train/arm_spellings", arms=select_from(history.relation, **cells))
        found = fetch_all(con, query, most=limits.INTERVENTIONS + SPELLINGS)
    # An arm may well be called none.
    missing, spelt = {"", *MARKS} - {"none", arm_key(trial.control)}, dict[str, list[Record]]()
    for row in found:
        key = arm_key(row["arm"] or "")
        spelt.setdefault("" if key in missing else key, []).append(row)
    if unknown := sum(row["cases"] + row["controls"] for row in spelt.pop("", [])):
        run.warn(f"{trial.arm} is missing in {unknown:,} rows, so they are left out of the trial.")
    if len(spelt) > limits.INTERVENTIONS + 1:
        raise SettingsError(
            f"{trial.arm} has more than {limits.INTERVENTIONS + 1} values, which is the limit on "
            "a trial's arms. Check trial.arm."
        )
    arms = {
        key: Arm(
            rows[0]["arm"],
            tuple(row["arm"] for row in rows),
            *(sum(row[label] for row in rows) for label in ("cases", "controls")),
        )
        for key, rows in sorted(spelt.items())
    }
    control = arms.pop(arm_key(trial.control), None)
    if not control or not arms:
        values = ", ".join(repr(rows[0]["arm"][:40]) for rows in spelt.values()) or "no values"
        raise SettingsError(
            f"{trial.arm} has {values}; expected {trial.control!r} and at least one other arm. "
            "Check trial.arm and trial.control."
        )
    require_arms(run.study, [arm.name for arm in arms.values()])
    enforce(run, "arms", _size_checks(run.study, control, list(arms.values())))
    labels = history.labels
    scale = labels.cases * (1 / history.population_rate - 1) / labels.controls
    scaled = [replace(arm, controls=arm.controls * scale) for arm in (control, *arms.values())]
    read = Arms(scaled[0], tuple(scaled[1:]), sample)
    drawn = sample.load().cases[read.of_rows() == CONTROL]
    if (fewest := min(drawn.sum(), (~drawn).sum())) < FEWEST_CASES_A_PERIOD:
        raise SettingsError(
            f"The sample has only {fewest} rows of one label from the control arm. Raise "
            "sample.max_cases or sample.controls_per_case."
        )
    return read


def _size_checks(study: Settings, control: Arm, others: list[Arm]) -> Iterator[Check]:
    few = (
        f"The control arm has {control.cases:,} cases and {control.controls:,} controls; expected "
        f"at least {study.checks.min_cases:,} of each. Add history, or lower checks.min_cases."
    )
    fewest = min(control.cases, control.controls)
    yield Check("trial_control_cases", fewest, few, low=study.checks.min_cases)
    smallest = min(others, key=lambda arm: arm.cases + arm.controls)
    rows = smallest.cases + smallest.controls
    small = (
        f"The arm {smallest.name[:40]!r} has {rows:,} rows; expected at least "
        f"{FEWEST_ROWS_AN_ARM}. Check its spelling, or take its rows out of history."
    )
    yield Check("trial_arm_rows", rows, small, low=FEWEST_ROWS_AN_ARM)


@step
def check_randomised(run: Run, trial: Trial, arms: Arms) -> None:
    sample = arms.sample
    rows = sample.load(sample.features)
    if time := run.study.data.time:
        days = np.column_stack([rows.matrix, sample.days().astype(float)])
        rows = replace(rows, features=(*rows.features, Feature(time, "date")), matrix=days)
    if not rows.features:
        return
    worst = worst_imbalance(rows, arms.of_rows())
    name = rows.features[worst.column].name
    unlike = (
        f"The arms in {trial.arm} do not look randomised: {arms.others[worst.arm].name[:40]!r} "
        f"differs from the control arm in {name} by {worst.errors:.1f} standard errors, where "
        f"chance allows {worst.allowed:.1f}. A difference in outcomes would not be an effect. If "
        f"{name} is known only after contact, add it to data.ignore. If not, keep only rows that "
        "were assigned at random in the same shares, or remove [trial]."
    )
    enforce(run, "trial", [Check("trial_balance", worst.errors, unlike, high=worst.allowed)])


@step
def control_sample(run: Run, arms: Arms) -> Sample:
    """The rows that the risk without contact is learnt from, corrected to their own arm's rate."""
    people = arms.control.cases, arms.control.controls
    return narrow_sample(run, arms.sample, arms.of_rows() == CONTROL, stands_for=people)


@step
def learn_trial(run: Run, trial: Trial, arms: Arms, fit: Fit) -> tuple[Path, ...]:
    """Stage `trials`, `trial_arms` and `trial_gains`. `fit` is the selected risk model."""
    log.info("Learning what each arm does")
    study, places = run.study, arms.of_rows()
    candidate = next(c for c in study.model.candidates if c.name == fit.name)
    model = RiskModel.from_json(fit.stored_model(), trusted_estimators(study))
    rows = own = arms.sample.load(arms.sample.features).take(places != NO_ARM)
    if model.features != rows.features:
        own = arms.sample.load(model.features).take(places != NO_ARM)
    places = places[places != NO_ARM]
    folds = trial_folds(rows, places == CONTROL, FOLDS, study.seed)
    logits = model.scorer.logits(own.matrix)
    learnt = learn_effects(
        rows,
        places,
        [arm.name for arm in arms.others],
        folds=folds,
        held_out_logits=held_out_logits(candidate, own, places == CONTROL, folds, study.seed),
        final_logits=logits,
        direction=study.data.direction,
        seed=study.seed,
    )
    suited = [None, *works_best_where(learnt.model, rows, logits)]
    stored = {"arm_column": trial.arm, "goal": study.data.goal, "model": learnt.model.to_json()}
    return run.stage_tables(
        {
            "trials": [stored],
            "trial_arms": [
                row | {"goal": study.data.goal, "works_best_where": where}
                for row, where in zip(_arm_records(arms, learnt), suited, strict=True)
            ],
            "trial_gains": list(_gain_records(learnt.model)),
        }
    )


def _arm_records(arms: Arms, learnt: Learnt) -> Iterator[Record]:
    for place, arm in enumerate((arms.control, *arms.others), start=CONTROL):
        record: Record = {"arm": arm.name, "is_control": place == CONTROL}
        record |= {"people": round(arm.cases + arm.controls), "events": arm.cases}
        if place != CONTROL:
            ratio = _with_interval("odds_ratio", learnt.log_odds_ratios[place])
            record |= {name: math.exp(value) for name, value in ratio.items()}
            record |= _with_interval("effect", learnt.model.by_effect.top(place, BANDS))
            record["shape"] = learnt.model.responses[place].shape
            record["varies_with"] = ", ".join(learnt.model.varies_with(place)) or None
        yield record


def _gain_records(model: TrialModel) -> Iterator[Record]:
    for place, arm in enumerate(model.arms):
        for bands in range(1, BANDS + 1):
            gains = {
                "effect": model.by_effect.top(place, bands),
                "risk": model.by_risk.top(place, bands),
                "random": model.by_effect.top(place, BANDS),
            }
            for ranking, gain in gains.items():
                top = {"arm": arm, "ranking": ranking, "top_fraction": bands / BANDS}
                yield top | _with_interval("effect", gain)


def _with_interval(name: str, gain: Measured) -> dict[str, float]:
    return {name: gain.value, f"{name}_low": gain.low, f"{name}_high": gain.high}
