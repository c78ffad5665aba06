"""Explains each listed person's risk, against the others who were scored with them."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from risklist.errors import RisklistError
from risklist.models.data.arrays import Floats
from risklist.models.data.features import Feature
from risklist.models.estimators.risk_model import RiskModel
from risklist.models.reasons.common import Given, common_reasons, count_given
from risklist.models.reasons.largest import called, largest_reasons
from risklist.models.reasons.shapley import Background, NoReasonsError, contributions
from risklist.settings.study import Settings
from risklist.tasks.db import Record, as_floats
from risklist.tasks.plan.list_features import sample_scored, write_listed
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import Source
from risklist.tasks.store.models import risk_model, stored_model
from risklist.wording import people

log = logging.getLogger(__name__)

# People are explained in batches of about this many features in all.
CELLS = 2_000_000
# With fewer people scored than this, history says better what is typical.
FEWEST_OTHERS = 30
REASONS = pa.schema(
    dict.fromkeys(("campaign", "entity_id", "feature", "value", "text"), pa.string())
    | {"position": pa.int32(), "contribution": pa.float64()}
)


@dataclass(frozen=True)
class DriverRow:
    campaign: str
    feature: str
    description: str
    people: int
    mean_contribution: float


@dataclass(frozen=True)
class Explained:
    reasons: pd.DataFrame
    people: int
    contacts: int
    totals: Floats  # Of each feature's contributions, over the contacts.


@step
def explain_lists(
    run: Run, model_id: str, population: Source | None, lists: Mapping[str, Path]
) -> tuple[Path, ...]:
    """Stage `reasons` and their summaries. A plan stands without them, and then says why."""
    campaigns = [campaign for campaign in run.study.campaigns if campaign.reasons]
    if not campaigns or not population or not population.columns:
        return ()
    log.info("Working out reasons")
    stored = stored_model(run.study, model_id)
    drivers: list[DriverRow] = []
    common: list[Record] = []
    try:
        model = _load(run.study, stored)
        if any(feature.name not in population.columns for feature in model.features):
            return ()  # read_population has said why.
        background = Background(sample_scored(population, model.features, run.scratch))
        if len(background.matrix) < FEWEST_OTHERS:
            background = Background.from_json(stored["background"])
        with pq.ParquetWriter(run.staged("reasons"), REASONS) as writer:
            for campaign in campaigns:
                targets, given = lists[campaign.name], Counter[Given]()
                explained, contacts, totals = 0, 0, np.zeros(len(model.features))
                for batch in _explain(
                    model, background, population, targets, campaign.reasons, run.study.data.audit
                ):
                    rows = batch.reasons.assign(campaign=campaign.name)
                    writer.write_table(pa.Table.from_pandas(rows, REASONS, preserve_index=False))
                    given += count_given(rows[rows["is_contact"]])
                    explained, contacts = explained + batch.people, contacts + batch.contacts
                    totals += batch.totals
                if changed := pq.read_metadata(targets).num_rows - explained:
                    run.warn(
                        f"There are no reasons for {people(changed)} on the list of "
                        f"{campaign.name}: their rows in {population.title} have changed since "
                        "they were scored. `risklist score` renews the scores."
                    )
                if contacts:
                    drivers += _drivers(campaign.name, model.features, given, totals / contacts)
                    found = common_reasons(model.features, background, given)
                    common += [vars(one) | {"campaign": campaign.name} for one in found]
    except NoReasonsError as error:
        run.warn(str(error))
        return ()
    summaries = run.stage_tables({"drivers": drivers, "common_reasons": common})
    return (run.staged("reasons"), *summaries)


def _drivers(
    campaign: str, features: Sequence[Feature], given: Counter[Given], means: Floats
) -> list[DriverRow]:
    by_feature = Counter[str]()
    for reason, contacts in given.items():
        by_feature[reason.feature] += contacts
    return [
        DriverRow(campaign, feature.name, called(feature), by_feature[feature.name], mean)
        for feature, mean in zip(features, means, strict=True)
    ]


def is_audited(feature: Feature, audit: Sequence[str]) -> bool:
    """An audited column is never a reason, and nor are the days since an audited date."""
    made_from = feature.recipe.column if feature.recipe and not feature.recipe.events else None
    return any(fold(name) in map(fold, audit) for name in (feature.name, made_from) if name)


def _load(study: Settings, stored: Record) -> RiskModel:
    try:
        return risk_model(study, stored)
    except RisklistError as error:
        raise NoReasonsError(f"The lists have no reasons: {error}") from None


def _explain(
    model: RiskModel,
    background: Background,
    population: Source,
    targets: Path,
    most: int,
    audit: Sequence[str],
) -> Iterator[Explained]:
    features, file = model.features, write_listed(population, model.features, targets)
    is_sayable = np.array([not is_audited(feature, audit) for feature in features])
    with pq.ParquetFile(file) as listed:
        for batch in listed.iter_batches(max(CELLS // len(features), 1)):
            matrix = as_floats([batch[f"f{j}"] for j in range(len(features))]).T
            # Reasons must add up to the risk on the list.
            is_same = np.isclose(model.risks(matrix), batch["risk"].to_numpy(), rtol=1e-6, atol=0)
            batch, matrix = batch.filter(pa.array(is_same)), matrix[is_same]
            if not len(matrix):
                continue
            parts = contributions(model, background, matrix)
            names = {
                j: batch[f"name{j}"].to_pandas() for j, f in enumerate(features) if f.is_category
            }
            reasons = largest_reasons(
                features,
                background,
                matrix,
                parts,
                names=pd.DataFrame(names),
                is_sayable=is_sayable,
                most=most,
            )
            rows = reasons.pop("row").to_numpy()
            is_contact = (batch["arm"].to_pandas() == "contact").to_numpy()
            reasons["entity_id"] = batch["entity_id"].take(rows).to_pandas()
            reasons["is_contact"] = is_contact[rows]
            yield Explained(reasons, len(matrix), is_contact.sum(), parts[is_contact].sum(axis=0))
