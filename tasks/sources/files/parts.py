"""The files of a folder or a glob, and what the folders between them say."""

import glob
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from risklist import sql
from risklist.errors import SettingsError, suggest
from risklist.tasks.sources.names import fold

FILE_NAME = re.compile(r"\.(csv|tsv|tab|txt|gz|parquet|pq|xlsx|xlsm)$|[*/\\]", re.IGNORECASE)
# Spark's markers and checksums, and Excel's lock files.
NO_PART = re.compile(r"[._][^=]*|~\$.*")
NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")
PARTITION_TYPES = {"bigint": r"0|-?[1-9]\d{0,17}", "date": r"\d{4}-\d\d-\d\d"}


def find_parts(folder: Path, text: str) -> dict[str, Path]:
    """Each file by its path below the source, which is a folder or a glob."""
    path = folder / os.path.expanduser(text)
    if path.is_dir():
        if (path / "_delta_log").is_dir():
            raise SettingsError(
                f"{text} is a Delta table, whose folder also holds rows that were replaced or "
                "deleted. Export its current rows to Parquet."
            )
        below = (file.relative_to(path) for file in path.rglob("*"))
        root, names = path, [str(n) for n in below if not any(map(NO_PART.fullmatch, n.parts))]
    else:
        typed = Path(os.path.expanduser(text))
        fixed = Path(*takewhile(lambda part: not glob.has_magic(part), typed.parent.parts))
        root = folder / fixed
        names = glob.glob(str(typed.relative_to(fixed)), root_dir=root, recursive=True)
    files = {name: root / name for name in sorted(names) if (root / name).is_file()}
    # Spark writes an empty file for a part with no rows.
    if files := {name: file for name, file in files.items() if file.stat().st_size} or files:
        return files
    if path.is_dir():
        raise SettingsError(f"The folder {text} has no files.")
    nearby = [other.name for other in path.parent.glob("*") if FILE_NAME.search(other.name)]
    hint = f" {suggest(path.name, nearby)}" if nearby else ""
    raise SettingsError(f"There is no file {path}.{hint}")


def require_alike(columns: Mapping[str, Sequence[str]]) -> None:
    """`columns` are each part's. The odd one is named beside one of the commonest kind."""
    folded = {part: frozenset(map(fold, names)) for part, names in columns.items()}
    usual = Counter(folded.values()).most_common(1)[0][0]
    like = next(part for part in folded if folded[part] == usual)
    for part, names in columns.items():
        extra = [f"has the column {name[:40]!r}" for name in names if fold(name) not in usual]
        lacking = [f"lacks {n[:40]!r}" for n in columns[like] if fold(n) not in folded[part]]
        if extra or lacking:
            raise SettingsError(
                f"{part} {' and '.join(extra[:1] + lacking[:1])}, unlike {like}. Give every part "
                "the same columns, or leave that one out."
            )


def partitions(parts: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """SQL for the column of each key=value folder, unless the files have such a column."""
    taken = set(map(fold, columns))
    pairs = {part: [name.partition("=") for name in Path(part).parent.parts] for part in parts}
    found = [
        {key: unquote(value) for key, equals, value in folders if equals and fold(key) not in taken}
        for folders in pairs.values()
    ]
    require_alike({part: list(keys) for part, keys in zip(parts, found, strict=True)})
    return {key: _by_part([keys.get(key, "") for keys in found]) for key in found[0]}


def _by_part(values: list[str]) -> str:
    known = [value for value in values if value not in NO_VALUE]
    fitting = (
        kind for kind, form in PARTITION_TYPES.items() if all(re.fullmatch(form, v) for v in known)
    )
    listed = ", ".join("null" if value in NO_VALUE else sql.literal(value) for value in values)
    return f"([{listed}]::{next(fitting, 'varchar')}[])[file_index::bigint + 1]"
