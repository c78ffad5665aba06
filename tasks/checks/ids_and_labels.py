"""The checks that history, the population and outcomes share."""

from collections.abc import Iterator

from risklist.settings.study import Data
from risklist.tasks.checks.enforcing import Check
from risklist.tasks.past.labels import Labels
from risklist.tasks.sources.identity.ids import IdFaults


def id_checks(data: Data, role: str, faults: IdFaults) -> Iterator[Check]:
    name = data.id or "entity_id"
    absent = f"{name} is missing in {faults.missing_ids:,} rows of {role}; every row needs one."
    yield Check(f"{role}_ids_present", faults.missing_ids, absent, high=0)
    fix = "Keep one row an entity"
    if role == "history":
        fix += " and time" if data.time else ", or set data.time if they are snapshots"
    repeated = f"{faults.repeats:,} rows of {role} repeat another's {name}. {fix}."
    yield Check(f"{role}_ids_unique", faults.repeats, repeated, high=0)


def positive_check(data: Data, labels: Labels) -> Check:
    message = (
        f"{data.label} has {labels.listed()}. Name the one that means a case in data.positive."
    )
    if data.positive:
        message = (
            f"No row of {data.label} is {data.positive!r}. Its values are {labels.listed()}. "
            "Set data.positive to one of them."
        )
    return Check("positive_label_known", labels.is_understood, message, low=1)
