"""A text file's cells with the spaces around them, which are dropped when its rows are fixed."""

from dataclasses import replace

from risklist import sql
from risklist.tasks.db import aliased
from risklist.tasks.sources.names import BLANKS
from risklist.tasks.sources.tables import Table, fix_rows, snapshot


def untrimmed(table: Table, name: str) -> str:
    """What `with_untrimmed` calls a column's cells as they were typed."""
    return f"risklist_untrimmed_{list(table.location.types).index(name)}"


def with_untrimmed(table: Table) -> str:
    """A relation of the table's rows, with each column in both forms. It reads the files again."""
    location = table.location
    layouts = tuple(replace(layout, blanks="") for layout in location.layouts)
    again = fix_rows(table.workspace, replace(location, layouts=layouts))
    trimmed = {n: f"nullif(trim({sql.name(n)}, {sql.literal(BLANKS)}), '')" for n in location.types}
    if again.row_count != table.row_count:
        # The table holds only some of the files' rows, such as those of the last snapshot.
        query = sql.load(
            "sources/same_rows",
            rows=again.relation,
            cells=", ".join(trimmed.values()),
            names=", ".join(map(sql.name, trimmed)),
            wanted=table.relation,
        )
        again = snapshot(again.workspace, location, query)
    typed = {untrimmed(table, name): sql.name(name) for name in location.types}
    return f"(select {aliased(typed | trimmed)} from {again.relation})"
