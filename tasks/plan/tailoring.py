"""Cuts a list for which each person is weighed alone, by value, cost, eligibility and quota."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from risklist import limits, sql
from risklist.errors import SettingsError
from risklist.models.campaigns.allocation import MONEY_UNIT
from risklist.models.campaigns.assignment import InfeasibleError
from risklist.models.campaigns.tailored import NOT_OFFERED, Market, Pool, limits_of
from risklist.models.campaigns.tailored_plan import TailoredPlan
from risklist.models.campaigns.unmet_quotas import why_unmet
from risklist.models.data.arrays import Flags, Floats
from risklist.models.evaluation.audits import MISSING
from risklist.models.trials.trial_plan import TrialPlan
from risklist.settings.campaigns import Campaign, Quotas
from risklist.settings.fields import MOST_MONEY
from risklist.tasks.db import (
    Connection,
    connect,
    define_view,
    exactly,
    fetch_all,
    parquet,
    write_parquet,
)
from risklist.tasks.digests import digest
from risklist.tasks.plan.efficacies import Effects
from risklist.tasks.plan.left_out.eligibility import write_eligible
from risklist.tasks.plan.quotas import group_limits, read_quotas
from risklist.tasks.runs.run import Run
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.tables import content_digest
from risklist.tasks.sources.types.columns import read_columns
from risklist.wording import people


@dataclass(frozen=True)
class Terms:
    file: Path  # A row an entity: group_name, and any of value, cost0, cost1… and may0, may1….
    ids: Path  # Those who may have at least one intervention.
    quotas: Quotas | None
    fingerprint: str


def read_terms(run: Run, campaign: Campaign, population: Source, eligible: Path | None) -> Terms:
    """`eligible` has the ids that meet the campaign's own condition."""
    location, options = population.location, list(enumerate(campaign.interventions))
    named = {"value": (campaign.value_column, f"The value of {campaign.name}")}
    named |= {f"cost{j}": (o.cost_column, f"The cost of {o.name}") for j, o in options}
    names = {key: location.require(name, setting) for key, (name, setting) in named.items() if name}
    group = "null"
    if campaign.quotas:
        group = population.as_group(campaign.quotas.by, "quotas.by")
    cells = {"group_name": f"coalesce({group}, {sql.literal(MISSING)})"}
    for j, option in options:
        if option.eligible:
            ids = write_eligible(run, population, option.eligible, owner=option.name)
            cells[f"may{j}"] = f"{population.entity_id} in (from {parquet(ids)})"
    is_offered = " or ".join(f"may{j}" if option.eligible else "true" for j, option in options)
    if eligible:
        is_offered = f"({is_offered}) and entity_id in (from {parquet(eligible)})"
    file, ids = (
        run.scratch / f"{kind}-{digest(campaign.name)}.parquet" for kind in ("terms", "ids")
    )
    with connect(population.workspace) as con:
        columns = read_columns(con, population, dict.fromkeys(names.values(), "number"))
        cells |= {key: columns[name].reading for key, name in names.items()}
        define_view(con, "terms", population.relation, entity_id=population.entity_id, **cells)
        write_parquet(con, "from risklist_terms", file)
        write_parquet(con, f"select entity_id from {parquet(file)} where {is_offered}", ids)
        content = content_digest(con, parquet(file))
    population.require_unchanged()
    quotas = campaign.quotas and read_quotas(run, campaign.quotas)
    return Terms(file, ids, quotas, digest(content, quotas))


def cut_tailored_list(
    con: Connection,
    run: Run,
    effects: Effects,
    terms: Terms | None,
    population_events: float,
    targets: Path,
    *,
    arms: dict[str, object],
) -> TailoredPlan:
    """Write the list to `targets`. `con` has the view risklist_people; `arms` draw the controls."""
    campaign, trial = effects.campaign, effects.trial
    if not terms:
        cells = {"entity_id": "entity_id", "group_name": sql.literal(MISSING)}
        define_view(con, "terms", "risklist_people", **cells)
    elif effects.features:
        both = f"(from {parquet(terms.file)} t join {parquet(effects.features)} using (entity_id))"
        define_view(con, "terms", both)
    else:
        define_view(con, "terms", parquet(terms.file))
    groups = fetch_all(con, sql.load("plan/quota_groups"))
    names, eligible = [g["group_name"] for g in groups], sum(g["eligible"] for g in groups)
    if eligible * len(campaign.interventions) > limits.OFFERS:
        raise SettingsError(
            f"{campaign.name} weighs {people(eligible)} for each of its interventions; the limit "
            f"is {limits.OFFERS:,} in all. Narrow it with eligible."
        )
    bounds = limits_of(campaign, most=np.full(len(names), np.inf), least=np.zeros(len(names)))
    if terms and terms.quotas:
        bounds = group_limits(campaign, terms.quotas, groups, run.warn)
    file, chosen = run.scratch / "pool.parquet", run.scratch / "chosen.parquet"
    write_parquet(con, sql.load("plan/pool"), file, **arms)
    market = Market.of(_read_pool(file, effects, names))
    try:
        plan = TailoredPlan.make(
            campaign, market, bounds, groups, population_events=population_events
        )
    except InfeasibleError:
        why = why_unmet(market.offers.take(~market.is_control), bounds, names)
        raise SettingsError(f"The quotas of {campaign.name} cannot be met: {why}.") from None
    if trial:
        plan = TrialPlan(campaign, plan.choice, plan.free, groups, trial, effects.arms)
    places, options = plan.choice.ranked()
    listed = pd.DataFrame({"place": places, "option": options, "rank": np.arange(len(places)) + 1})
    listed.assign(effect=market.pool.prevented[places, options]).to_parquet(chosen)
    write_parquet(
        con,
        sql.load("plan/chosen"),
        targets,
        pool=exactly(file),
        chosen=exactly(chosen),
        campaign=campaign.name,
        names=[option.name for option in campaign.interventions],
    )
    return plan


def _read_pool(file: Path, effects: Effects, groups: list[str]) -> Pool:
    def read(name: str) -> np.ndarray:
        return np.asarray(pq.read_table(file, columns=[name])[0].to_numpy())

    def amounts(key: str, column: str, is_needed: Flags, owner: str) -> Floats:
        found = np.where(is_needed, read(key), 0)
        if (is_wrong := ~((found >= 0) & (found < MOST_MONEY))).any():
            raise SettingsError(_wrong_amounts(column, found[is_wrong], owner))
        return found

    campaign, features = effects.campaign, effects.trial.features if effects.trial else ()
    risk, options = read("risk"), campaign.interventions
    everyone, cost = np.ones(len(risk), bool), np.empty((len(risk), len(options)), np.int64)
    for j, option in enumerate(options):
        may = read(f"may{j}") if option.eligible else everyone
        if option.cost_column:
            prices = amounts(f"cost{j}", option.cost_column, may, option.name)
            cost[:, j] = (prices / float(MONEY_UNIT)).round()
        else:
            cost[:, j] = int(option.fixed_cost / MONEY_UNIT)
        cost[~may, j] = NOT_OFFERED
    value = None if campaign.fixed_value is None else everyone * float(campaign.fixed_value)
    if campaign.value_column:
        value = amounts("value", campaign.value_column, everyone, campaign.name)
    names = pq.read_table(file, columns=["group_name"])[0]
    return Pool(
        person=read("is_first").cumsum(dtype=np.int32),
        group=pc.index_in(names, pa.array(groups, pa.string())).to_numpy(),
        is_control=read("is_control"),
        risk=risk,
        value=value,
        cost=cost,
        prevented=effects.of_people(risk, [read(f"f{j}") for j in range(len(features))]),
    )


def _wrong_amounts(column: str, wrong: Floats, owner: str) -> str:
    faults = {"missing": np.isnan(wrong), "negative": wrong < 0, "too large": wrong >= MOST_MONEY}
    found = [f"{fault} for {people(has.sum())}" for fault, has in faults.items() if has.any()]
    name = column if column.isidentifier() else sql.name(column)
    return (
        f"{column} is {' and '.join(found)} who could be listed for {owner}. Fill it in, or leave "
        f"them out by giving {owner} the eligible condition {name} >= 0."
    )
