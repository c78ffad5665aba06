"""Says who gets each intervention of a campaign that rests on a trial, in the users' columns."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from risklist.models.data.arrays import Floats
from risklist.models.data.features import Feature
from risklist.models.reasons.common import FEWEST_PEOPLE
from risklist.models.reasons.conditions import best_condition
from risklist.models.trials.learning import TrialModel
from risklist.tasks.plan.list_features import sample_scored, write_listed
from risklist.tasks.plan.reasons import is_audited
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.store.models import stored_model

MOST_CONDITIONS = 2
# A smaller gap between two shares describes no one.
SMALLEST_GAP = 0.15


@dataclass(frozen=True)
class Telling:
    text: str
    share: float
    share_of_others: float


@step
def describe_recipients(
    run: Run, model_id: str, trial: TrialModel, population: Source, lists: Mapping[str, Path]
) -> tuple[Path, ...]:
    """Stage `recipients`. Each intervention's people are set against the other contacts or, if
    there are none, against everyone."""
    stored = map(Feature.from_data, json.loads(stored_model(run.study, model_id)["features"]))
    named = {feature.name: feature for feature in (*trial.features, *stored)}
    # With no reasons wanted, the plan has read only the trial's features.
    read = [feature for name, feature in named.items() if name in population.columns]
    features = sayable(read, run.study.data.audit)
    if not features:
        return ()
    everyone, rows = sample_scored(population, features, run.scratch), []
    for campaign, targets in lists.items():
        file = write_listed(population, features, targets)
        for intervention, others, found in _of_list(file, features, everyone):
            rows += [
                vars(one)
                | {"campaign": campaign, "intervention": intervention}
                | {"position": position, "others": others}
                for position, one in enumerate(most_telling(found), start=1)
            ]
    return tuple(run.stage_tables({"recipients": rows}))


def sayable(features: Sequence[Feature], audit: Sequence[str]) -> list[Feature]:
    """A line such as "For all of them, sex is F" would tell what an audit keeps off the list."""
    return [feature for feature in features if not is_audited(feature, audit)]


def _of_list(
    file: Path, features: Sequence[Feature], everyone: Floats
) -> Iterator[tuple[str, str, list[Telling]]]:
    def of_contacts(column: str) -> np.ndarray:
        table = pq.read_table(file, columns=[column], filters=[("arm", "=", "contact")])
        return np.asarray(table[0].to_numpy())

    given = of_contacts("intervention")
    for name in sorted(set(given)):
        is_its, found = given == name, []
        if is_its.sum() < FEWEST_PEOPLE:
            continue
        is_mixed = (~is_its).sum() >= FEWEST_PEOPLE
        for j, feature in enumerate(features):
            cells = of_contacts(f"f{j}").astype(float)
            others = cells[~is_its] if is_mixed else everyone[:, j]
            found.append(what_tells(feature, cells[is_its], others))
        yield name, "contacts" if is_mixed else "everyone", found


def what_tells(feature: Feature, own: Floats, others: Floats) -> Telling:
    """The condition whose share among some people is furthest above that among the others."""
    pulls = np.r_[np.full(len(own), 1 / len(own)), np.full(len(others), -1 / len(others))]
    best = best_condition(feature, np.r_[own, others], pulls)
    return Telling(best.text, best.holds[: len(own)].mean(), best.holds[len(own) :].mean())


def most_telling(found: Sequence[Telling]) -> list[Telling]:
    clear = [one for one in found if one.share - one.share_of_others >= SMALLEST_GAP]
    return sorted(clear, key=lambda one: one.share_of_others - one.share)[:MOST_CONDITIONS]
