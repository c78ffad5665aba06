"""What the reader makes of a source."""

from risklist.tasks.db import connect
from risklist.tasks.sources.types.columns import read_columns


def cells(source, reading):
    with connect(source.workspace) as con:
        order = "order by risklist_part, risklist_position"
        return [
            row[0] for row in con.sql(f"select {reading} from {source.relation} {order}").fetchall()
        ]


def read(source, warn=lambda text: None, **kinds):
    names = {name: kinds.get(name) for name in source.location.types if name != "id"}
    with connect(source.workspace) as con:
        columns = read_columns(con, source, names, warn)
    return {name: cells(source, column.reading) for name, column in columns.items()}


def column(*values):
    return "id,x\n" + "".join(f'{number},"{value}"\n' for number, value in enumerate(values))
