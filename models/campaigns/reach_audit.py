"""Who is tried and who is reached, group by group, and which gaps are beyond chance."""

import numpy as np
import pandas as pd

from risklist.models.evaluation.audits import FALSE_ALARMS, against_the_rest, regrouped
from risklist.models.evaluation.observed import jeffreys


def audit_reach(tally: pd.DataFrame) -> pd.DataFrame:
    """The rows of `reach_audits`, from the `listed`, `tried` and `reached` of each group."""
    columns = []
    for name, rows in tally.groupby("column_name", sort=False):
        groups = regrouped(rows.assign(cases=rows["listed"], controls=0))
        groups = groups[["listed", "tried", "reached"]]
        listed, tried, reached = groups.to_numpy().T
        with np.errstate(invalid="ignore", divide="ignore"):
            low, high = (np.where(tried > 0, end, np.nan) for end in jeffreys(reached, tried))
            figures = {"reach": reached / tried, "reach_low": low, "reach_high": high}
            figures["tried_gap"] = against_the_rest(tried, listed)
            figures["reach_gap"] = against_the_rest(reached, tried)
        columns.append(groups.assign(column_name=str(name), **figures))
    table, gaps = pd.concat(columns).reset_index(names="group_name"), ["tried_gap", "reach_gap"]
    level = FALSE_ALARMS / max(int(table[gaps].notna().to_numpy().sum()), 1)
    for gap in gaps:
        side = pd.Series(np.where(np.signbit(table[gap]), "lower", "higher"))
        table[gap] = side.where(table[gap].abs() < level)
    return table.assign(position=table.index + 1)
