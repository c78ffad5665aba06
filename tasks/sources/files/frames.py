"""Writes a pandas, Polars or Arrow table to Parquet, where a run reads it like any file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from risklist.errors import SettingsError
from risklist.tasks.digests import digest
from risklist.tasks.sources.names import fold

if TYPE_CHECKING:
    import pandas as pd

GROUP_BYTES = 32 * 2**20
GROUP_ROWS = 122_880


def frame_file(folder: Path, title: str) -> Path:
    return folder / f"{digest(title)}.parquet"


def write_frame(frame: Any, title: str, folder: Path) -> None:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    if isinstance(frame, pd.Series):
        frame = pd.DataFrame({frame.name or "entity_id": frame.array})
    if isinstance(frame, pd.DataFrame):
        # An index with a name is a column, as the id often is.
        levels = [n for n in frame.index.names if n is not None and n not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
        columns = [_from_pandas(column) for _, column in frame.items()]
        table = pa.table(columns, names=[str(name) for name in frame.columns])
    elif pa.types.is_struct((rows := pa.chunked_array(frame)).type):
        table = (
            pa.Table.from_struct_array(rows) if len(rows) else pa.schema(rows.type).empty_table()
        )
    else:
        table = pa.table({"entity_id": rows})
    folded = [fold(name) for name in table.column_names]
    if twice := [name for name in table.column_names if folded.count(fold(name)) > 1]:
        raise SettingsError(f"{title} has two columns named {twice[0][:40]!r}. Rename one.")
    if not folded:
        raise SettingsError(f"{title} has no columns.")
    size = min(GROUP_ROWS, max(2048, GROUP_BYTES * len(table) // max(table.nbytes, 1)))
    pq.write_table(table, frame_file(folder, title), row_group_size=size)


def _from_pandas(column: "pd.Series[Any]") -> Any:
    import pandas as pd
    import pyarrow as pa

    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    is_banded = isinstance(getattr(column.dtype, "categories", None), pd.IntervalIndex)
    if not is_banded:
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            pass
    # Bands, and cells of mixed types, are read as they would be from a CSV file.
    return pa.array(column.astype(object).map(str, na_action="ignore"), "string", from_pandas=True)
