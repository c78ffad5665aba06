"""Writes a timeline demo's tables and its study."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from risklist.errors import SettingsError


def save_demo(
    folder: Path, text: str, names: Sequence[str], make: Callable[[], Mapping[str, pd.DataFrame]]
) -> Path:
    """Return the study file. A demo that is already there is kept, with any edits."""
    study = folder / "study.toml"
    if study.exists() and study.read_bytes().startswith(text[:32].encode()):
        return study
    for name in (study.name, "results.duckdb", *names):
        if (folder / name).exists():
            raise SettingsError(
                f"{folder / name} exists and is not the demo's. Name an empty folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    tables = make()
    for file in (folder / name for name in names):
        write = pd.DataFrame.to_csv if file.suffix == ".csv" else pd.DataFrame.to_parquet
        write(tables[file.stem], file, index=False)
    study.write_text(text, encoding="utf-8")
    return study
