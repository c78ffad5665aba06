"""A study whose people have two rows each, regions, values and costs. It is scored once."""

import shutil
from functools import cache

import numpy as np
from studies import people, write_study

from risklist import flows

SIZE = 4000
DATA = """population = "today.parquet"
person = "owner"
audit = ["region", "sex"]
ignore = ["spend", "fare", "phone"]
"""


def rows(seed):
    """Being in Wales trebles the risk, which the model cannot know."""
    rng, frame = np.random.default_rng(seed + 10), people(SIZE, seed)
    region = rng.choice(["North", "South", "Wales", None], SIZE, p=[0.45, 0.3, 0.2, 0.05])
    return frame.assign(
        event=frame.event | ((region == "Wales") & (rng.random(SIZE) < 0.08)),
        owner=[f"P{number // 2:04}" for number in range(SIZE)],
        region=region,
        sex=rng.choice(["F", "M"], SIZE),
        spend=rng.lognormal(5, 1, SIZE).round(2),
        fare=rng.uniform(4, 20, SIZE).round(2),
        phone=np.where(rng.random(SIZE) < 0.7, "555", None),
    )


def configure(study, *campaigns, data=DATA):
    rest = "".join(campaigns)
    return write_study(study.parent, rows(0), data=data, rest=rest, candidates='["boosted_trees"]')


@cache
def _original(base):
    study = configure(base / "grouped" / "study.toml")
    rows(1).drop(columns="event").to_parquet(study.parent / "today.parquet")
    flows.train(study)
    flows.score(study)
    return study


def grouped_study(tmp_path_factory, *campaigns, **settings):
    folder = tmp_path_factory.mktemp("copy")
    shutil.copytree(_original(tmp_path_factory.getbasetemp()).parent, folder, dirs_exist_ok=True)
    return configure(folder / "study.toml", *campaigns, **settings)
