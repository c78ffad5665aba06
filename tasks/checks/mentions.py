"""The columns that an expectation mentions, and the values that it compares them with."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from risklist.tasks.checks.gx_calls import Expectation

COLUMN_KEYS = ("column", "column_A", "column_B")
ABOUT_THE_HEADER = {
    "expect_table_columns_to_match_ordered_list": "column_list",
    "expect_table_columns_to_match_set": "column_set",
}
EQUALITIES = ("==", "!=", "IN", "NOT_IN")
# What follows a column's name in a pandas condition, up to the first value that it may equal.
EQUALS = r"""`?\s*(?:==|!=|(?:not\s+)?in\b|\.isin)[\s(\[]*(?:(['"])(.*?)\1|(-?\d))"""


def columns_of(expectation: Expectation) -> list[str]:
    kwargs = expectation.kwargs
    several = () if expectation.type in ABOUT_THE_HEADER else kwargs.get("column_list", ())
    return [*(kwargs[key] for key in COLUMN_KEYS if key in kwargs), *several]


def values_for(expectation: Expectation, column: str) -> list[object]:
    """Those that the column's cells are looked up among."""
    kwargs = expectation.kwargs
    values = kwargs.get("value_set") or (kwargs.get("partition_object") or {}).get("values") or ()
    if pairs := kwargs.get("value_pairs_set"):
        values = [pair[column != kwargs["column_A"]] for pair in pairs]
    return [value for value in values if value is not None]


def condition_columns(expectation: Expectation) -> list[str]:
    """Those of a condition that is saved as an object. One that is text names them freely."""
    parts = _parts(expectation.kwargs.get("row_condition"))
    return [
        part[key]["name"] for part in parts for key in ("column", "other_column") if key in part
    ]


def named_in_text(expectation: Expectation, names: Iterable[str]) -> list[str]:
    """Those of the names that its query or its pandas condition holds, other than as a value."""
    return [name for name in names if re.search(_word(name), _without_values(expectation))]


def words_in(expectation: Expectation) -> list[str]:
    """The words of its query or its pandas condition that may name a column."""
    return re.findall(r"\w+", _without_values(expectation))


def _without_values(expectation: Expectation) -> str:
    query = re.sub("'[^']*'", "", expectation.kwargs.get("unexpected_rows_query", ""))
    condition = re.sub("""'[^']*'|"[^"]*\"""", "", _condition_text(expectation))
    return f"{query} {condition}"


def condition_values(expectation: Expectation, column: str) -> list[object]:
    """Values that show what its condition takes the column for: text, numbers or days."""
    values: list[object] = []
    for part in _parts(expectation.kwargs.get("row_condition")):
        if "parameter" in part and part["column"]["name"] == column:
            given = part["parameter"]
            # Text in an inequality is a date, which pandas can compare as it stands.
            if part["operator"] in EQUALITIES or not isinstance(given, str):
                values += given if isinstance(given, list) else [given]
    text = _condition_text(expectation)
    values += [0 if digit else word for _, word, digit in re.findall(_word(column) + EQUALS, text)]
    return [""] if re.search(rf"{_word(column)}`?\.str\b", text) else values


def written(condition: Any) -> str:
    """A condition as one would type it."""
    if isinstance(condition, str):
        return condition
    if parts := condition.get("conditions"):
        joined = f" {condition['type']} ".join(map(written, parts))
        return f"({joined})"
    if "column" not in condition:
        return str(condition["pass_through_filter"])
    name = condition["column"]["name"]
    if "is_null" in condition:
        return f"{name} is {'null' if condition['is_null'] else 'not null'}"
    if other := condition.get("other_column"):
        return f"{name} {condition['operator']} {other['name']}"
    return f"{name} {condition['operator']} {condition['parameter']!r}"


def _word(name: str) -> str:
    return rf"(?i)(?<!\w){re.escape(name)}(?!\w)"


def _condition_text(expectation: Expectation) -> str:
    parts = _parts(expectation.kwargs.get("row_condition"))
    return " ".join(part.get("pass_through_filter", "") for part in parts)


def _parts(condition: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(condition, str):
        yield {"pass_through_filter": condition}
    elif condition:
        yield condition
        for part in condition.get("conditions", ()):
            yield from _parts(part)
