"""Cuts a list for which each person is weighed alone, by value, cost, eligibility and quota."""

from collections.abc import Callable, Collection, Mapping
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
from risklist.models.campaigns.forecasting import Effects
from risklist.models.campaigns.mixing import mix_only_if_better
from risklist.models.campaigns.pool import NOT_OFFERED, Pool, PoolOffers, limits_of
from risklist.models.campaigns.tailored_list import QuotaGroup, TailoredList
from risklist.models.campaigns.unmet_quotas import why_unmet
from risklist.models.data.arrays import Flags, Floats
from risklist.models.evaluation.audits import MISSING
from risklist.models.evaluation.recalibration import Recalibration
from risklist.settings.campaigns import Quotas
from risklist.settings.fields import MOST_MONEY
from risklist.settings.study import Settings
from risklist.tasks.db import (
    Connection,
    Workspace,
    connect,
    fetch_all,
    parquet,
    select_from,
    write_parquet,
)
from risklist.tasks.digests import digest
from risklist.tasks.plan.eligibility import write_eligible
from risklist.tasks.plan.quotas import group_limits, read_quotas
from risklist.tasks.plan.shortlist import Candidates
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.tables import content_digest
from risklist.tasks.sources.types.coding import coded
from risklist.tasks.sources.types.columns import read_columns
from risklist.wording import people


@dataclass(frozen=True)
class Particulars:
    """What sets people apart, beside their risks."""

    # A row an entity: group_name, and any of value, cost0…, may0… and a trial's features f0….
    file: Path
    ids: Path  # Those who may have at least one intervention.
    quotas: Quotas | None
    fingerprint: str


def read_particulars(
    workspace: Workspace,
    study: Settings,
    effects: Effects,
    population: Source,
    eligible: Path | None,
) -> Particulars:
    """`eligible` has the ids that meet the campaign's own condition."""
    campaign, features = effects.campaign, effects.trial.features if effects.trial else ()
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
            ids = write_eligible(workspace, study, population, option.eligible, owner=option.name)
            cells[f"may{j}"] = f"{population.entity_id} in (from {parquet(ids)})"
    for j, feature in enumerate(features):
        location.require(feature.name, "A feature that the trial's effects vary with")
        cells[f"f{j}"] = f"({coded(feature, population.columns[feature.name].reading)})::double"
    is_offered = " or ".join(f"may{j}" if option.eligible else "true" for j, option in options)
    if eligible:
        is_offered = f"({is_offered}) and entity_id in (from {parquet(eligible)})"
    file = (workspace.scratch or workspace.folder) / f"particulars-{digest(campaign.name)}.parquet"
    ids = file.with_suffix(".ids")
    with connect(population.workspace) as con:
        columns = read_columns(con, population, dict.fromkeys(names.values(), "number"))
        cells |= {key: columns[name].reading for key, name in names.items()}
        rows = select_from(population.relation, entity_id=population.entity_id, **cells)
        write_parquet(con, f"from {rows}", file)
        write_parquet(con, f"select entity_id from {parquet(file)} where {is_offered}", ids)
        content = content_digest(con, parquet(file))
    population.require_unchanged()
    quotas = campaign.quotas and read_quotas(workspace, study, campaign.quotas)
    return Particulars(file, ids, quotas, digest(content, quotas))


def cut_tailored_list(
    con: Connection,
    effects: Effects,
    particulars: Particulars | None,
    barred: Mapping[int, Path],
    candidates: Candidates,
    file: Path,
    warn: Callable[[str], None],
) -> tuple[TailoredList, pd.DataFrame]:
    """Also returns each listed row's place in the pool in `file`, its option and its effect."""
    campaign = effects.campaign
    alike = select_from(candidates.people, entity_id="entity_id", group_name=sql.literal(MISSING))
    own = parquet(particulars.file) if particulars else alike
    for j, ids in barred.items():
        own = f"(select *, entity_id in (from {parquet(ids)}) as barred{j} from {own})"
    query = sql.load("plan/quota_groups", people=candidates.people, particulars=own)
    groups = [QuotaGroup(**row) for row in fetch_all(con, query)]
    names, eligible = [g.group_name for g in groups], sum(g.eligible for g in groups)
    if eligible * len(campaign.interventions) > limits.OFFERS:
        raise SettingsError(
            f"{campaign.name} weighs {people(eligible)} for each of its interventions; the limit "
            f"is {limits.OFFERS:,} in all. Narrow it with eligible."
        )
    bounds = limits_of(campaign, most=np.full(len(names), np.inf), least=np.zeros(len(names)))
    if particulars and particulars.quotas:
        bounds = group_limits(campaign, particulars.quotas, groups, warn)
    query = sql.load("plan/pool", people=candidates.with_arms, particulars=own)
    write_parquet(con, query, file, seed=str(candidates.seed))
    offered = PoolOffers.of(_read_pool(file, effects, names, barred, candidates.recalibration))
    events = candidates.population_events

    def cut(offers: PoolOffers) -> TailoredList:
        return TailoredList.cut(effects, offers, bounds, groups, population_events=events)

    try:
        chosen = mix_only_if_better(cut(offered), cut, candidates.recalibration)
    except InfeasibleError:
        why = why_unmet(offered.offers.take(~offered.is_control), bounds, names)
        raise SettingsError(f"The quotas of {campaign.name} cannot be met: {why}.") from None
    places, given = chosen.choice.ranked()
    prevented = offered.pool.prevented[places, given]
    return chosen, pd.DataFrame({"place": places, "option": given, "effect": prevented})


def _read_pool(
    file: Path,
    effects: Effects,
    groups: list[str],
    barred: Collection[int],
    recalibration: Recalibration,
) -> Pool:
    def read(name: str) -> np.ndarray:
        return np.asarray(pq.read_table(file, columns=[name])[0].to_numpy())

    def amounts(key: str, column: str, is_needed: Flags, owner: str) -> Floats:
        found = np.where(is_needed, read(key), 0)
        if (is_wrong := ~((found >= 0) & (found < MOST_MONEY))).any():
            raise SettingsError(_wrong_amounts(column, found[is_wrong], owner))
        return found

    campaign, features = effects.campaign, effects.trial.features if effects.trial else ()
    own_risk, options = read("risk"), campaign.interventions
    risk = recalibration.adjusted(own_risk)
    everyone, cost = np.ones(len(risk), bool), np.empty((len(risk), len(options)), np.int64)
    for j, option in enumerate(options):
        may = read(f"may{j}") if option.eligible else everyone
        if j in barred:
            may = may & ~read(f"barred{j}")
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
        own_risk=own_risk,
        value=value,
        cost=cost,
        prevented=effects.of_people(risk, [read(f"f{j}") for j in range(len(features))], own_risk),
    )


def _wrong_amounts(column: str, wrong: Floats, owner: str) -> str:
    faults = {"missing": np.isnan(wrong), "negative": wrong < 0, "too large": wrong >= MOST_MONEY}
    found = [f"{fault} for {people(has.sum())}" for fault, has in faults.items() if has.any()]
    name = column if column.isidentifier() else sql.name(column)
    return (
        f"{column} is {' and '.join(found)} who could be listed for {owner}. Fill it in, or leave "
        f"them out by giving {owner} the eligible condition {name} >= 0."
    )
