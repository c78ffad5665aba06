"""The studies and results files that earlier releases wrote, named by their schema's version.

Both releases called themselves 0.1.0. Each fixture's write.py says what it holds.
"""

import shutil
import tarfile
from pathlib import Path

import pandas as pd

FIXTURES = Path(__file__).parent / "fixtures"


def released_study(folder, schema=1):
    fixture = FIXTURES / f"schema_{schema}"
    with tarfile.open(fixture / "files.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Path(shutil.copy(fixture / "study.toml", folder))


def read(study, name):
    return pd.read_csv(study.with_name(name), dtype={"id": str})
