"""A source as the stages see it: fixed rows with an id and typed columns, and no format."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields

from risklist import sql
from risklist.models.data.features import Feature, Kind
from risklist.tasks.db import Connection, Workspace, connect
from risklist.tasks.sources.identity.ids import IdFaults, entity_id, find_id_faults
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.tables import Table, fix_rows
from risklist.tasks.sources.types.columns import Column, count_filled, read_columns, read_features
from risklist.tasks.sources.types.shapes import as_category, as_text


@dataclass(frozen=True)
class Source(Table):
    id_name: str | None  # None if rows go by their numbers.
    columns: Mapping[str, Column]  # Those that were asked for, under the names that were given.
    warnings: tuple[str, ...]  # Columns that were left out, or read otherwise than one may expect.

    @property
    def title(self) -> str:
        return self.location.title

    @property
    def entity_id(self) -> str:
        """SQL for the id as text."""
        return entity_id(self, self.id_name)

    @property
    def stored_id(self) -> str:
        """SQL for the id as the integer that it may be, which is quicker to compare and write."""
        return entity_id(self, self.id_name, as_stored=True)

    def readings(self, features: Iterable[Feature]) -> tuple[str, ...]:
        return tuple(self.columns[feature.name].reading for feature in features)

    def id_faults(self, con: Connection) -> IdFaults:
        return find_id_faults(con, self, self.id_name)

    def as_typed(self, name: str) -> str:
        """SQL for a column's cells as text, to be copied."""
        return as_text(self.location, name, marks=False)

    def as_id(self, name: str, setting: str) -> str:
        """SQL for another column of ids, as text."""
        return entity_id(self, self.location.require(name, setting))

    def as_group(self, name: str, setting: str) -> str:
        """SQL for the name of each row's group."""
        return as_category(self.location, self.location.require(name, setting))

    def for_condition(
        self, names: Collection[str], codes: Iterable[str], *, keep_nan: bool = False
    ) -> dict[str, str]:
        """SQL for columns in the types that a user's condition expects. `codes` stay text."""

        def compared(cell: str, is_float: bool) -> str:
            # To DuckDB, NaN is greater than any number.
            return f"nullif({cell}, 'nan')" if is_float and not keep_nan else cell

        if self.location.kind != "text":
            types = self.location.types
            return {n: compared(sql.name(n), types[n] in ("DOUBLE", "FLOAT")) for n in names}
        with connect(self.workspace) as con:
            columns = read_columns(con, self, kinds_of(self.location, names, codes))
            # An empty column has no type, and compares with anything.
            return {
                name: compared(column.reading, column.kind == "number")
                if count_filled(con, self, as_text(self.location, name))
                else "null"
                for name, column in columns.items()
            }


def kinds_of(
    location: Location, names: Iterable[str], codes: Iterable[str]
) -> dict[str, Kind | None]:
    """Categories for the `codes`, and for the other names whatever they hold."""
    declared = {location.find(code) for code in codes}
    return {name: "category" if name in declared else None for name in names}


def open_source(
    workspace: Workspace,
    location: Location,
    *,
    id_name: str | None = None,
    kinds: Mapping[str, Kind | None] | None = None,
    features: Sequence[Feature] = (),
    as_parquet: bool = False,
) -> Source:
    """Fix the rows, and type the columns: those of `kinds`, and a model's `features`."""
    table = fix_rows(workspace, location, as_parquet=as_parquet)
    return typed(table, id_name=id_name, kinds=kinds, features=features)


def typed(
    table: Table,
    *,
    id_name: str | None = None,
    kinds: Mapping[str, Kind | None] | None = None,
    features: Sequence[Feature] = (),
) -> Source:
    columns = {}
    warnings: list[str] = []
    if table.row_count and (kinds or features):
        with connect(table.workspace) as con:
            columns = read_columns(con, table, kinds or {}, warnings.append)
            columns |= read_features(con, table, features)
    rows = {field.name: getattr(table, field.name) for field in fields(Table)}
    return Source(**rows, id_name=id_name, columns=columns, warnings=tuple(warnings))
