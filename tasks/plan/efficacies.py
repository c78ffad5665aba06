"""What a plan takes each intervention to do: as typed, as updated by control arms, or as learnt."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

import numpy as np
from scipy.special import logit

from risklist import sql
from risklist.errors import RisklistError
from risklist.models.campaigns.arm_comparison import ARMS
from risklist.models.data.arrays import Floats
from risklist.models.trials.learning import TrialModel
from risklist.models.trials.updating import update_effect
from risklist.settings.study import Campaign, Intervention
from risklist.tasks.db import Connection, Record, connect, define_view, fetch_value, write_parquet
from risklist.tasks.past.trial_arms import arm_key, require_arms
from risklist.tasks.plan.scores import Scores
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.types.coding import coded
from risklist.tasks.store.control_arms import measured_lists
from risklist.tasks.store.results_file import lookup


@dataclass(frozen=True)
class Effects:
    campaign: Campaign  # With the efficacies that are used. Those that are learnt stand at 1.
    direction: int
    updates: list[Record]  # The rows of `effect_updates`.
    arms: Mapping[int, int]  # The trial's arm, by the place of each intervention that is learnt.
    trial: TrialModel | None = None
    features: Path | None = None  # Each entity's f0, f1… that the trial's effects vary with.

    def basis(self, name: str) -> str:
        """What an intervention's effect rests on."""
        if any(self.campaign.interventions[place].name == name for place in self.arms):
            return "trial"
        is_updated = (u["intervention"] == name and u["used_low"] is not None for u in self.updates)
        return "control_arms" if any(is_updated) else "assumed"

    def passes_certainty(self, con: Connection) -> bool:
        """Whether a relative rise would take someone in risklist_people past a probability of 1."""
        if self.direction < 0:
            return False
        top = fetch_value(con, "select max(risk) from risklist_people where reason is null") or 0
        return any(top * o.effect > (1 - top) * self._share(o) for o in self.campaign.interventions)

    def _share(self, option: Intervention) -> float:
        """Of those contacted, the most whom it can move. A measured effect has that inside."""
        return option.reach * option.participation if self.basis(option.name) == "assumed" else 1

    def of_people(self, risks: Floats, features: Sequence[Floats]) -> Floats:
        """A row a person, and a column an intervention."""
        effects = np.outer(risks, [option.effect for option in self.campaign.interventions])
        if self.direction > 0:
            shares = [self._share(option) for option in self.campaign.interventions]
            effects = np.minimum(effects, np.outer(1 - risks, shares))
        if trial := self.trial:
            learnt = trial.effects(
                logit(risks), np.reshape(features, (len(features), len(risks))).T
            )
            effects[:, list(self.arms)] = learnt[list(self.arms.values())].T
        return effects


@step
def find_trial(run: Run, scores: Scores) -> TrialModel:
    """The effects that were learnt with the model that made the scores."""
    stored = lookup(run.study, sql.load("store/trial"), model_id=scores.model_id)
    if not stored or stored[0]["goal"] != run.study.data.goal:
        raise RisklistError(
            "A campaign has a learnt efficacy, but the scores are from a model that was trained "
            "without this [trial] and data.goal. Run `risklist run` again."
        )
    trial = TrialModel.from_json(stored[0]["model"])
    require_arms(run.study, trial.arms)
    return trial


def find_effects(
    run: Run,
    campaign: Campaign,
    trial: TrialModel | None,
    population: Source | None,
    as_of: date | None,
) -> Effects:
    """`population` has the trial's features."""
    updates = _updates(run, campaign, as_of) if campaign.learn else []
    used = {row["intervention"]: row["used"] for row in updates if row["used_low"] is not None}
    direction, options = run.study.data.direction, campaign.interventions
    settled = tuple(
        _settled(o, used.get(o.name), direction, bool(campaign.quotas)) for o in options
    )
    planned = campaign.model_copy(update={"interventions": settled})
    if not trial or not population or not any(option.is_learnt for option in options):
        return Effects(planned, direction, updates, {})
    keys = [arm_key(arm) for arm in trial.arms]
    arms = {j: keys.index(arm_key(o.name)) for j, o in enumerate(options) if o.is_learnt}
    for option in (options[place] for place in arms):
        if option.reach * option.participation < 1:
            run.warn(
                f"The reach and participation of {option.name} are inside the effect that the "
                "trial measured, so they are not applied again."
            )
    features = _write_features(run, population, trial) if trial.features else None
    return Effects(planned, direction, updates, arms, trial, features)


def _updates(run: Run, campaign: Campaign, as_of: date | None) -> list[Record]:
    measured, updates = measured_lists(run.study, campaign.name, as_of, run.warn), []
    for option in (option for option in campaign.interventions if not option.is_learnt):
        trials = measured.get(option.name, [])
        update = update_effect(option.effect, trials, direction=run.study.data.direction)
        counts = {key: sum(getattr(trial, key) for trial in trials) for key in ARMS}
        updates.append(
            {"intervention": option.name, "lists": len(trials)} | counts | asdict(update)
        )
    return updates


def _settled(
    option: Intervention, effect: float | None, direction: int, has_quotas: bool
) -> Intervention:
    """A measured `effect` has reach and participation inside, so they are divided out."""
    if option.is_learnt:
        return option.model_copy(update={"efficacy": 1.0})
    if effect is None:
        return option
    if effect <= 0:
        # Only a least quota would still give it to anyone.
        capacity = option.capacity if has_quotas else 0
        return option.model_copy(update={"efficacy": 0.0, "capacity": capacity})
    efficacy = effect / option.reach / option.participation
    if efficacy > 1 and direction < 0:
        # More events were prevented than those assumed to take part would have had.
        return option.model_copy(update={"efficacy": effect, "reach": 1.0, "participation": 1.0})
    return option.model_copy(update={"efficacy": efficacy})


def _write_features(run: Run, population: Source, trial: TrialModel) -> Path:
    if (file := run.scratch / "effect-features.parquet").exists():
        return file
    for feature in trial.features:
        population.location.require(feature.name, "A feature that the trial's effects vary with")
    pairs = enumerate(zip(trial.features, population.readings(trial.features), strict=True))
    cells = {f"f{j}": f"({coded(*pair)})::double" for j, pair in pairs}
    with connect(population.workspace) as con:
        define_view(con, "features", population.relation, entity_id=population.entity_id, **cells)
        write_parquet(con, "from risklist_features", file)
    population.require_unchanged()
    return file


def describe_effects(
    effects: Effects, tables: dict[str, list[Record]], goal: str
) -> dict[str, list[Record]]:
    """A campaign's tables, with what its effects rest on and the doubt that comes with that."""
    (summary,), budgets, updates = tables["campaigns"], tables["budgets"], effects.updates
    budgets = [row | {"effect_basis": effects.basis(row["intervention"])} for row in budgets]
    bases = {row["effect_basis"] for row in budgets if row["contacted"] or not summary["contacted"]}
    summary = summary | {"effect_basis": bases.pop() if len(bases) == 1 else "mixed"}
    if not summary["contacted"] and not any(o.effect for o in effects.campaign.interventions):
        summary["bound"] = "effect"
    widened = {
        "campaigns": [_widen(summary, budgets, updates)],
        "budgets": [_widen(row, [row], updates) for row in budgets],
        "budget_curves": [_widen(row, budgets, updates) for row in tables["budget_curves"]],
    }
    marked = {name: [row | {"goal": goal} for row in rows] for name, rows in widened.items()}
    return tables | marked | {"effect_updates": updates}


def _widen(row: Record, budgets: Sequence[Record], updates: Sequence[Record]) -> Record:
    """Add the doubt of updated effects to a row's interval. It is made up as `budgets` are."""
    doubts = {u["intervention"]: u for u in updates if u["used_low"] is not None}
    planned, gain = sum(b["events_prevented"] for b in budgets), row["events_prevented"]
    if not doubts or planned <= 0:
        return row
    ends = {}
    for end, sign in (("_low", -1), ("_high", 1)):
        parts = [
            b["expected_events"] * (doubt["used" + end] - doubt["used"]) * gain / planned
            for b in budgets
            if (doubt := doubts.get(b["intervention"]))
        ]
        name = "events_prevented" + end
        ends[name] = gain + sign * math.hypot(row[name] - gain, *parts)
    return row | ends
