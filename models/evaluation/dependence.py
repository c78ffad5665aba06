"""How much wider an interval must be when several rows are one person's.

Two orders a day apart have almost the same horizon, so one return makes cases of both. They are
one piece of evidence, and not two.
"""

import numpy as np
import pandas as pd

from risklist.models.data.arrays import Flags, Floats, Integers


def widening(terms: Floats, cases: Flags, people: Integers | None) -> float:
    """For a figure that errs by the sum of its rows' `terms`: its standard error with each
    person's rows together, over that with every row alone. Never below 1."""
    if people is None:
        return 1
    centred = terms.astype(float)
    for rows in (cases, ~cases):
        centred[rows] -= centred[rows].mean() if rows.any() else 0
    together, alone = np.bincount(people, centred), centred @ centred
    return float(np.sqrt(max(together @ together / alone, 1))) if alone > 0 else 1


def widen(table: pd.DataFrame, column: str, factors: list[float], *, most: float = np.inf) -> None:
    """Move the ends `column`_low and `column`_high away from `column`, by each row's factor."""
    for end in (f"{column}_low", f"{column}_high"):
        moved = (table[column] + (table[end] - table[column]) * factors).clip(0, most)
        table[end] = table[end].where(np.equal(factors, 1), moved)
