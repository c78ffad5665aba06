"""The SQL that a study holds: telling it from a name, and finding the files that it reads."""

import glob
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from risklist import sql
from risklist.errors import SettingsError
from risklist.tasks.db import Connection, QueryError, column_types, fetch_value

COMMENTS = r"(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*"
QUERY = re.compile(rf"{COMMENTS}(select|with|from|values)\b[\s(*'\"]", re.IGNORECASE | re.DOTALL)
STATEMENT = re.compile(
    rf"{COMMENTS}(alter|attach|call|copy|create|delete|drop|export|insert|install|load|merge|"
    r"pivot|pragma|set|truncate|update)\s|.*;",
    re.IGNORECASE | re.DOTALL,
)
NOT_A_SELECT = "A source must be a file, a table, a view or a single SELECT. Nothing was run."
TOKEN = re.compile(rb"""'(?:[^']|'')*'|"(?:[^"]|"")*"|[\w.]+""")
TEXT_FILE = re.compile(r"(?i)\.(csv|tsv|tab|txt)(\.gz)?$")
GIVES_TYPES = re.compile(r"(?i)\b(all_varchar|d?types|columns|column_types|auto_type_\w+)\s*:?=")
SNIFFED_ROWS = 20_480


def from_folder(con: Connection, query: str, folder: Path) -> str:
    """The query, with the full path of each file that it reads in the folder.

    DuckDB looks in the current folder first, and splits its own search path at commas.
    """
    tree = json.loads(fetch_value(con, "select json_serialize_sql($text::varchar)", text=query))
    text, has_star = query.encode(), '"STAR"' in json.dumps(tree)
    for place, name in sorted(_paths(tree), reverse=True):
        token = TOKEN.match(text, place)
        if token and "." in name and glob.glob(name, root_dir=folder, recursive=True):
            _refuse_partition_above(query, folder)
            path = sql.literal(Path(glob.escape(str(folder)), name))
            _refuse_zone_abbreviation(con, query, name, path, has_star=has_star)
            text = text[:place] + path.encode() + text[token.end() :]
    return text.decode()


def _paths(node: Any, *, is_argument: bool = False) -> Iterator[tuple[int, str]]:
    """The place and the text of each table's name, and of each path given to a reader."""
    if isinstance(node, dict):
        kind = node.get("type")
        if kind == "BASE_TABLE":
            yield node["query_location"], ".".join(node["qualified_name"]["path"])
        elif kind == "VALUE_CONSTANT" and is_argument:
            yield node["query_location"], node["literal"].get("text", "")
        elif kind == "TABLE_FUNCTION":
            yield from _paths(node["function"].get("arguments", [])[:1], is_argument=True)
        else:
            yield from _paths(list(node.values()), is_argument=is_argument)
    elif isinstance(node, list):
        for child in node:
            yield from _paths(child, is_argument=is_argument)


def _refuse_zone_abbreviation(
    con: Connection, query: str, name: str, path: str, *, has_star: bool
) -> None:
    """DuckDB's own reader takes BST for Bangladesh's time, which would move British events."""
    if not TEXT_FILE.search(name) or GIVES_TYPES.search(query):
        return
    # A file that needs the query's own options is left for the query to read.
    with suppress(QueryError):
        types = column_types(con, f"from read_csv({path})")
        cells = f"(from read_csv({path}, all_varchar = true) limit {SNIFFED_ROWS})"
        used = (column for column in types if has_star or column.lower() in query.lower())
        for column in (column for column in used if "TIMESTAMP WITH" in types[column]):
            cell = sql.name(column)
            is_short = (
                f"{cell} similar to '.*\\d ?[A-Za-z]{{3,5}}' and {cell}[-3:] not in ('UTC', 'GMT')"
            )
            if example := fetch_value(con, f"select min({cell}) from {cells} where {is_short}"):
                as_text = f"{{{sql.literal(column)}: 'varchar'}}"
                raise SettingsError(
                    f"{column} in {name} has {example!r}, and in a query DuckDB would guess which "
                    "time zone that is. Name the file itself as the source, or keep the column as "
                    f"text: read_csv({sql.literal(name)}, types = {as_text})."
                )


def _refuse_partition_above(query: str, folder: Path) -> None:
    above = [part for part in folder.parts if part.count("=") == 1]
    if above and "hive_partitioning" not in query.lower():
        raise SettingsError(
            f"In a query, DuckDB would take the folder {above[0]}, which holds the study, for a "
            "column. Read the file with read_parquet or read_csv, and hive_partitioning = false."
        )
