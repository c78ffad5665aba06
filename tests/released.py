"""The study and results file that release 0.1 wrote. fixtures/release_0_1/write.py says how."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd

FIXTURE = Path(__file__).parent / "fixtures" / "release_0_1"


def released_study(folder):
    with tarfile.open(FIXTURE / "files.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Path(shutil.copy(FIXTURE / "study.toml", folder))


def read(study, name):
    return pd.read_csv(study.with_name(name), dtype={"id": str})
