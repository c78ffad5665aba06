import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from risklist.models.data.dataset import Dataset
from risklist.models.evaluation.audits import audit, audit_held_out

GAPS = ["recall_gap", "precision_gap", "calibration_gap"]


def held_out(cases, risks, groups, top, weights=None):
    weights = np.ones(len(cases)) if weights is None else weights
    rows = Dataset((), np.empty((len(cases), 0)), cases, weights, np.arange(len(cases)))
    return audit_held_out(rows, risks, pd.DataFrame(groups), top).set_index("group_name")


def population(seed, size=40_000, groups=8):
    rng = np.random.default_rng(seed)
    risks = expit(rng.normal(size=size) - 4.3)
    return rng, risks, rng.choice([*"abcdefghijklmnopqrst"[:groups]], size)


def sampled(rng, risks, true_risks, groups, top=0.1):
    """Every case, and five controls a case."""
    cases = rng.random(len(risks)) < true_risks
    drawn = np.r_[np.flatnonzero(cases), np.flatnonzero(~cases)[: 5 * cases.sum()]]
    weights = np.where(cases, 1, (~cases).sum() / (5 * cases.sum()))
    return held_out(cases[drawn], risks[drawn], {"g": groups[drawn]}, top, weights[drawn])


def test_weighted_figures_equal_those_of_repeated_rows():
    rng, risks, groups = population(0, 3000, groups=3)
    cases = rng.random(3000) < 5 * risks
    weights = np.where(cases, 1, 4)
    people = pd.DataFrame({"case": cases, "risk": risks, "g": groups}).iloc[
        np.arange(3000).repeat(weights)
    ]
    people["listed"] = people.risk >= np.sort(risks)[-300]
    table = held_out(
        cases, risks, {"g": groups}, (people.listed.sum() - 0.5) / len(people), weights * 1.0
    )
    for name, group in people.groupby("g"):
        expected = {
            "people": len(group),
            "listed": group.listed.sum(),
            "events": group.case.sum(),
            "share_listed": group.listed.mean(),
            "recall": group.listed[group.case].mean(),
            "precision": group.case[group.listed].mean(),
            "observed_expected": group.case.sum() / group.risk.sum(),
        }
        assert table.loc[name, list(expected)].to_dict() == pytest.approx(expected)


def test_a_tie_at_the_cut_is_shared_whatever_the_order_of_the_rows():
    table = held_out(
        np.arange(200) % 10 == 0, np.full(200, 0.1), {"g": [*"a" * 50, *"b" * 150]}, 0.2
    )
    assert table.listed.tolist() == pytest.approx([10, 30])
    assert table.recall.tolist() == pytest.approx([0.2, 0.2])


def test_intervals_cover_and_alike_groups_seldom_show_a_gap():
    everyone = population(0, 2_000_000)[1]
    top = everyone[everyone > np.quantile(everyone, 0.9)]
    truth = {"share_listed": 0.1, "recall": top.sum() / everyone.sum(), "precision": top.mean()}
    tables = []
    for seed in range(80):
        rng, risks, groups = population(seed, groups=12)
        tables.append(sampled(rng, risks, risks, groups))
    assert np.mean([table[GAPS].notna().any(axis=None) for table in tables]) <= 0.075
    rows = pd.concat(tables)
    for name, value in (truth | {"observed_expected": 1}).items():
        covered = (rows[f"{name}_low"] <= value) & (value <= rows[f"{name}_high"])
        assert 0.925 < covered.mean() < 0.98, name


def test_a_group_whose_risk_the_model_understates_is_found():
    rng, risks, groups = population(0, 200_000)
    table = sampled(rng, np.where(groups == "c", risks / 3, risks), risks, groups)
    assert table.loc["c", GAPS].tolist() == ["lower", "higher", "higher"]
    assert table.index[table.recall_gap == "lower"].tolist() == ["c"]


def tally(sizes):
    counts = {"cases": 1, "listed_cases": 0, "listed_controls": 0, "predicted": 1.0}
    return pd.DataFrame(
        {"column_name": "g", "group_name": name, "controls": size - 1} | counts
        for name, size in sizes.items()
    )


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        (
            {"z": 30, None: 40, "x": 29, "y": 2, "a": 99},
            {"a": 99, "z": 30, "(missing)": 40, "(small groups)": 31},
        ),
        ({"10": 50, "9": 60}, {"9": 60, "10": 50}),
        ({None: 50}, {"(missing)": 50}),
        (
            {str(age): 10 for age in range(16, 72)} | {None: 35},
            {"under 20": 40}
            | {f"{age} to under {age + 10}": 100 for age in range(20, 70, 10)}
            | {"(missing)": 35, "(small groups)": 20},
        ),
        (
            {f"{code:03}": 100 - code for code in range(32)},
            {f"{code:03}": 100 - code for code in range(30)} | {"(small groups)": 139},
        ),
    ],
)
def test_groups_are_ordered_banded_and_pooled_and_no_one_is_lost(sizes, expected):
    table = audit(tally(sizes))
    assert list(zip(table.group_name, table.people, strict=True)) == list(expected.items())


def test_with_no_one_listed_there_is_no_precision_and_no_gap():
    table = audit(tally({"a": 50, "b": 50}))
    assert table.recall.tolist() == [0, 0]
    assert table[["precision", "precision_high", *GAPS]].isna().all(axis=None)
