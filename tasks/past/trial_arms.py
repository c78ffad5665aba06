"""A trial's arms, however a source or a study spells them."""

import re
import unicodedata
from collections.abc import Sequence

from risklist import sql
from risklist.errors import SettingsError
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, fetch_all, keep_rows, select_from
from risklist.tasks.past.labels import canonical
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.columns import Column
from risklist.tasks.sources.types.shapes import as_text

ARM_NAME = re.compile(r"(?i)(^|[\W_])(arm|treat(ment|ed)?|variant|experiment|holdout)($|[\W_])")
CONTROL_NAME = re.compile(r"(?i)(control|ctrl|placebo|hold.?out|untreated|usual.care)\b")
# These mean a control arm only in a column that is named like an arm.
NOTHING_GIVEN = re.compile(r"(?i)(0$|none$|no[\W_])")
MOST_SUGGESTED_ARMS = 6


def arm_key(name: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", name).split())
    # As labels, F and N both mean no. As arms, they are two.
    return text.lower() if len(text) == 1 else canonical(text)


def require_arms(study: Settings, arms: Sequence[str]) -> None:
    """An intervention whose efficacy is learnt is named as one of the arms."""
    for campaign in study.campaigns:
        for option in campaign.interventions:
            if option.is_learnt and arm_key(option.name) not in map(arm_key, arms):
                raise SettingsError(
                    f"The efficacy of {option.name} in {campaign.name} is learnt, but the trial "
                    f"has no such arm. Beside its control arm it has "
                    f"{', '.join(repr(arm[:40]) for arm in arms)}: name it as one of those."
                )


def find_arm(con: Connection, table: Table, columns: Sequence[Column]) -> tuple[str, str] | None:
    """A column that looks like a trial's arm, and the value that looks like its control."""
    names = [c.name for c in columns if c.kind == "category" or ARM_NAME.search(c.name)]
    if not names:
        return None
    listed = ", ".join(map(sql.name, names))
    first = keep_rows(con, "arms", f"select {listed} from {table.relation} limit 20000")
    for name in sorted(names, key=lambda name: not ARM_NAME.search(name)):
        cell = as_text(table.location, name, marks=False)
        cells = select_from(first, cell=cell)
        found = fetch_all(
            con, sql.load("past/few_values", cells=cells), most=MOST_SUGGESTED_ARMS + 1
        )
        values = [row["cell"] for row in found]
        controls = [value for value in values if CONTROL_NAME.match(value)]
        if ARM_NAME.search(name):
            controls += [value for value in values if NOTHING_GIVEN.match(arm_key(value))] + values
        if controls and 2 <= len(values) <= MOST_SUGGESTED_ARMS:
            return name, controls[0]
    return None
