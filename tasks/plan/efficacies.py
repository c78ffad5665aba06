"""What a plan takes each intervention to do: as typed, as updated by control arms, or as learnt."""

from datetime import date

from risklist import sql
from risklist.errors import RisklistError
from risklist.models.campaigns.forecasting import Effects
from risklist.models.trials.learning import TrialModel
from risklist.models.trials.updating import Update, update_effect
from risklist.settings.study import Campaign, Intervention, Settings
from risklist.tasks.lists.control_arms import measured_lists
from risklist.tasks.past.trial_arms import arm_key, require_arms
from risklist.tasks.plan.worked_lists import Worked
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.results_file import lookup


@step
def find_trial(study: Settings, model_id: str) -> TrialModel:
    """The effects that were learnt with the model that made the scores."""
    stored = lookup(study, sql.load("store/trial"), model_id=model_id)
    if not stored or stored[0]["goal"] != study.data.goal:
        raise RisklistError(
            "A campaign has a learnt efficacy, but the scores are from a model that was trained "
            "without this [trial] and data.goal. Run `risklist run` again."
        )
    trial = TrialModel.from_json(stored[0]["model"])
    require_arms(study, trial.arms)
    return trial


def find_effects(
    run: Run, campaign: Campaign, trial: TrialModel | None, as_of: date | None, worked: Worked
) -> Effects:
    """Solvers and forecasts take reach, participation and efficacy from this alone."""
    data, options, updates = run.study.data, worked.with_reach(campaign), {}
    if campaign.learn:
        measured, repeats = measured_lists(run.study, campaign.name, as_of, run.warn)
        updates = {
            j: update_effect(
                o.effect, measured.get(o.name, []), direction=data.direction, design_effect=repeats
            )
            for j, o in enumerate(options)
            if not o.is_learnt
        }
    used = tuple(
        _as_used(option, updates.get(place), data.direction, bool(campaign.quotas))
        for place, option in enumerate(options)
    )
    planned = campaign.model_copy(update={"interventions": used})
    if not trial or not any(option.is_learnt for option in options):
        return Effects(planned, data.goal, updates)
    keys = [arm_key(arm) for arm in trial.arms]
    arms = {j: keys.index(arm_key(o.name)) for j, o in enumerate(options) if o.is_learnt}
    for option in (campaign.interventions[place] for place in arms):
        if option.reach * option.participation < 1:
            run.warn(
                f"The reach and participation of {option.name} are inside the effect that the "
                "trial measured, so they are not applied again."
            )
    return Effects(planned, data.goal, updates, arms, trial)


def _as_used(
    option: Intervention, update: Update | None, direction: int, has_quotas: bool
) -> Intervention:
    """A measured effect has reach and participation inside, so they are divided out."""
    if option.is_learnt:
        return option.model_copy(update={"efficacy": 1.0})
    if not update or update.used_low is None:
        return option
    if (effect := update.used) <= 0:
        # Only a least quota would still give it to anyone.
        capacity = option.capacity if has_quotas else 0
        return option.model_copy(update={"efficacy": 0.0, "capacity": capacity})
    efficacy = effect / option.reach / option.participation
    if efficacy > 1 and direction < 0:
        # More events were prevented than those assumed to take part would have had.
        return option.model_copy(update={"efficacy": effect, "reach": 1.0, "participation": 1.0})
    return option.model_copy(update={"efficacy": efficacy})
