"""Entities' ids and labels, as every source writes them."""

import re
from collections import Counter
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from risklist import sql
from risklist.errors import RisklistError, SettingsError
from risklist.tasks.db import Connection, rows, value
from risklist.tasks.sources.files.text import fold
from risklist.tasks.sources.tables import Source
from risklist.tasks.sources.types.cells import INTEGER, MARKS, as_text

LISTED_LABELS = 10
MOST_LABELS = 1_000
SORTED_DIGESTS = 4_000_000
SYNONYMS = dict.fromkeys(("true", "yes", "t", "y"), "1") | dict.fromkeys(
    ("false", "no", "f", "n"), "0"
)


def entity_id(source: Source, name: str | None, *, as_stored: bool = False) -> str:
    """SQL for the id as text or, with `as_stored`, as the integer that it may be, for speed."""
    cast = "" if as_stored else "::varchar"
    if name is None:
        return source.row_number + cast
    if INTEGER.fullmatch(source.origin.types[name]):
        return sql.name(name) + cast
    return as_text(source.origin, name, marks=False)


def count_missing(con: Connection, source: Source, cell: str) -> int:
    return int(value(con, sql.load("sources/missing", cell=cell, source=source.relation)))


def count_repeats(con: Connection, source: Source, key: list[str]) -> int:
    """How many rows repeat an earlier row's key, in one scan and bounded memory.

    Digests are dealt to files by their leading bits and sorted a file at a time. Only keys with
    equal digests are then compared.
    """
    slots = {"identity": ", ".join(key), "source": source.relation}
    parts = source.row_count // SORTED_DIGESTS + 1
    bounds = np.array([2**64 * part // parts for part in range(1, parts)], dtype=np.uint64)
    digests = con.sql(sql.load("sources/key_digests", entity_id=key[0], **slots))
    repeated = []
    with TemporaryDirectory(dir=source.workspace.scratch) as folder:
        for batch in digests.to_arrow_reader(2**20):
            ordered = np.sort(batch[0].to_numpy())
            for part, own in enumerate(np.split(ordered, np.searchsorted(ordered, bounds))):
                with open(f"{folder}/{part}", "ab") as file:
                    file.write(own.tobytes())
        for part in range(parts if source.row_count else 0):
            with open(f"{folder}/{part}", "a+b") as file:
                file.seek(0)
                ordered = np.sort(np.frombuffer(file.read(), np.uint64))
            repeated.append(
                ordered[1:][ordered[1:] == ordered[:-1]][: SORTED_DIGESTS // parts + 1000]
            )
    suspects = np.concatenate([np.empty(0, np.uint64), *repeated])
    # So many equal digests are no accident, and comparing all of their keys would take memory.
    if not 0 < len(suspects) <= 100_000:
        return len(suspects)
    con.register("suspects", pa.table({"digest": suspects}))
    return int(value(con, sql.load("sources/repeats", **slots)))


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
    con: Connection, source: Source, name: str, positive: str | None, is_settled: str = "true"
) -> Labels:
    """Count the labels. Rows that are not settled, being too recent, count as unknown."""
    cell, wanted = as_text(source.origin, name), canonical(positive or "1")
    slots = {"column_name": sql.name(name), "cell": cell, "is_settled": is_settled}
    found = rows(con, sql.load("sources/labels", source=source.relation, **slots), most=MOST_LABELS)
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
    others = [label for key, own in spellings.items() if key != wanted for label in own]
    is_among = [
        f"list_contains({sql.literal(own)}::varchar[], {cell})"
        for own in (spellings.get(wanted, []), others)
    ]
    is_case = f"case when {is_among[0]} then true when {is_among[1]} then false end"
    return Labels(
        counts={own[0]: settled[key] for key, own in spellings.items()},
        positive=spellings.get(wanted, [None])[0],
        is_understood=(bool(cases) or len(spellings) < 2)
        if positive
        else set(spellings) <= {"0", "1"},
        cases=cases,
        controls=controls,
        unknown=source.row_count - cases - controls,
        is_case=is_case,
    )
