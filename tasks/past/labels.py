"""Cases and controls, however a source spells them."""

import re
from collections import Counter
from collections.abc import Sequence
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
    unnamed: tuple[str, ...] = ()  # Beside named controls, the labels that are none of those.
    has_named_controls: bool = False

    @property
    def rate(self) -> float:
        return self.cases / max(self.cases + self.controls, 1)

    @property
    def kinds(self) -> int:
        """How many different labels there are, once the named controls count as one."""
        if not self.has_named_controls:
            return len(self.counts)
        return 2 + len(self.unnamed) if self.unnamed else bool(self.cases) + bool(self.controls)

    def too_many(self, prefix: str = "data.") -> str:
        """What to do about more than two kinds. `prefix` is "--" where the settings are flags."""
        unknown = "If one means unknown, add it to read.missing."
        if len(self.counts) > LISTED_LABELS and not 0 < len(self.unnamed) <= LISTED_LABELS:
            return f"Check {prefix}label."
        if self.unnamed:
            values = ", ".join(repr(label[:40]) for label in self.unnamed)
            return f"Neither {prefix}positive nor {prefix}negative has {values}. {unknown}"
        case = "" if self.cases else f"the one that means a case in {prefix}positive, and "
        return f"Name {case}all that are no event in {prefix}negative. {unknown}"

    def require_two(self, name: str) -> None:
        """For commands that run no checks of their own."""
        if self.kinds != 2:
            fix = f" {self.too_many('--')}" if self.kinds > 2 else ""
            raise RisklistError(f"{name} has {self.listed()}; expected exactly two values.{fix}")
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
    con: Connection,
    table: Table,
    name: str,
    positive: str | None,
    negative: Sequence[str] = (),
    is_settled: str = "true",
) -> Labels:
    """Count the labels. Rows that are not settled, being too recent, count as unknown."""
    cell, wanted = as_text(table.location, name), canonical(positive or "1")
    if wanted in (named := set(map(canonical, negative))):
        raise SettingsError(f"{positive or '1'!r} means a case, so it cannot also be negative.")
    slots = {"column_name": sql.name(name), "cell": cell, "is_settled": is_settled}
    found = fetch_all(
        con, sql.load("past/labels", source=table.relation, **slots), most=MOST_LABELS
    )
    marks = {None, *MARKS} - {wanted, *named}
    plain = {canonical(row["label"] or "") for row in found} - {"", *marks}
    # "none" is missing beside yes and no. Beside "minor" and "major" it is a label.
    if plain - {"0", "1"} or (positive and len(plain) < 2):
        marks -= {"none", "-"} if len(plain) < 2 and not named else {"none"}
    spellings: dict[str, list[str]] = {}
    settled: Counter[str] = Counter()
    for row in found:
        if row["settled_count"] and (label := row["label"]) and canonical(label) not in marks:
            spellings.setdefault(canonical(label), []).append(label)
            settled[canonical(label)] += row["settled_count"]
    control_keys = [key for key in spellings if key != wanted and (key in named or not named)]
    cases, controls = settled[wanted], sum(settled[key] for key in control_keys)
    others = [label for key in control_keys for label in spellings[key]]
    is_understood = (
        (bool(cases) or len(spellings) < 2) if positive else set(spellings) <= {"0", "1"}
    )
    is_among = [
        f"list_contains({sql.literal(written)}::varchar[], {cell})"
        for written in (spellings.get(wanted, []), others)
    ]
    is_case = f"case when {is_among[0]} then true when {is_among[1]} then false end"
    return Labels(
        counts={written[0]: settled[key] for key, written in spellings.items()},
        positive=spellings.get(wanted, [None])[0],
        is_understood=is_understood or bool(named),
        cases=cases,
        controls=controls,
        unknown=table.row_count - cases - controls,
        is_case=is_case,
        unnamed=tuple(spellings[key][0] for key in spellings if key not in (wanted, *control_keys)),
        has_named_controls=bool(named),
    )
