"""Cases and controls, however a source spells them."""

import re
from collections import Counter
from dataclasses import dataclass

from risklist import sql
from risklist.errors import RisklistError, SettingsError
from risklist.tasks.db import Connection, fetch_all
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.shapes import MARKS, as_text

LISTED_LABELS = 10
MOST_LABELS = 1_000
SYNONYMS = dict.fromkeys(("true", "yes", "t", "y"), "1")
SYNONYMS |= dict.fromkeys(("false", "no", "f", "n"), "0")


def canonical(label: str) -> str:
    """One spelling for Yes, yes, TRUE and 1.0."""
    plain = re.sub(r"^([+-]?\d+)[.,]0+$", r"\1", fold(label))
    return SYNONYMS.get(plain, plain)


@dataclass(frozen=True)
class Labels:
    counts: dict[str, int]  # By commonest spelling, for each distinct known label.
    positive: str | None  # The spelling in `counts` of a case, if there is one.
    is_understood: bool  # Whether it is known which label means a case.
    cases: int
    controls: int
    unknown: int
    is_case: str  # SQL: true, false, or NULL if unknown.

    @property
    def rate(self) -> float:
        return self.cases / max(self.cases + self.controls, 1)

    def require_two(self, name: str) -> None:
        """For commands that run no checks of their own."""
        if len(self.counts) != 2:
            raise RisklistError(f"{name} has {self.listed()}; expected exactly two values.")
        if not self.is_understood:
            raise SettingsError(
                f"{name} has {self.listed()}. Name the one that means a case with --positive."
            )

    def listed(self) -> str:
        # A column of many values is no label, and may be people's names.
        if len(self.counts) > LISTED_LABELS:
            return (
                f"{len(self.counts):,}{' or more' * (len(self.counts) >= MOST_LABELS - 1)} values"
            )
        return (
            ", ".join(f"{label[:40]!r} ({n:,})" for label, n in self.counts.items()) or "no values"
        )


def read_labels(
    con: Connection, table: Table, name: str, positive: str | None, is_settled: str = "true"
) -> Labels:
    """Count the labels. Rows that are not settled, being too recent, count as unknown."""
    cell, wanted = as_text(table.location, name), canonical(positive or "1")
    slots = {"column_name": sql.name(name), "cell": cell, "is_settled": is_settled}
    found = fetch_all(
        con, sql.load("past/labels", source=table.relation, **slots), most=MOST_LABELS
    )
    # "none" is missing beside two labels, but is a label beside one.
    marks = {None, *MARKS} - {wanted}
    plain = {canonical(row["label"] or "") for row in found} - {"", *marks}
    if len(plain) < 2 and (positive or plain - {"0", "1"}):
        marks -= {"none", "-"}
    spellings: dict[str, list[str]] = {}
    settled: Counter[str] = Counter()
    for row in found:
        if row["settled_count"] and (label := row["label"]) and canonical(label) not in marks:
            spellings.setdefault(canonical(label), []).append(label)
            settled[canonical(label)] += row["settled_count"]
    cases, controls = settled[wanted], settled.total() - settled[wanted]
    others = [label for key, written in spellings.items() if key != wanted for label in written]
    is_among = [
        f"list_contains({sql.literal(written)}::varchar[], {cell})"
        for written in (spellings.get(wanted, []), others)
    ]
    is_case = f"case when {is_among[0]} then true when {is_among[1]} then false end"
    return Labels(
        counts={written[0]: settled[key] for key, written in spellings.items()},
        positive=spellings.get(wanted, [None])[0],
        is_understood=(bool(cases) or len(spellings) < 2)
        if positive
        else set(spellings) <= {"0", "1"},
        cases=cases,
        controls=controls,
        unknown=table.row_count - cases - controls,
        is_case=is_case,
    )
