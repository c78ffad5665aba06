"""Each chart against the table beside it, and its markers and labels against each other."""

from datetime import date
from decimal import Decimal
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from risklist import wording
from risklist.report import plot_budget_curve
from risklist.report.charts.axes import wrapped
from risklist.report.charts.time_charts import plot_effect_by_day
from risklist.report.study_page import other_budgets
from risklist.report.trial_section import plot_gains


def lines_of(ax):
    return {line.get_label(): line for line in ax.lines}


def test_a_trials_chart_reads_as_its_table_does():
    gains = [
        {"arm": "mail", "ranking": ranking, "top_fraction": Decimal(band) / 20}
        | dict.fromkeys(("effect", "effect_low", "effect_high"), top - band / 1000)
        for ranking, top in (("effect", 0.081), ("risk", 0.047), ("random", 0.052))
        for band in range(1, 21)
    ]
    drawn = lines_of(plot_gains(pd.DataFrame(gains), prevented="gained", ax=Figure().subplots()))
    for row, expected in zip(wording.top_gains(gains, {"arm": "mail"}), (75, 41, 46), strict=True):
        line = drawn[wording.RANKINGS[row["ranking"]]]
        (marked,) = line.get_xydata()[line.get_markevery()]
        assert marked == pytest.approx([0.3, expected])
        assert wording.estimated(row, "effect", 1000).value == str(expected)


def budgeted(most):
    """A plan that spends 100 of a budget of 1,000, where no more than `most` can be spent."""

    def bought(spend):
        cost = min(Decimal(spend), most)
        gains = ("events_prevented", "events_prevented_low", "events_prevented_high")
        row = dict.fromkeys(gains, float(cost) ** 0.5) | {"events_prevented_at_random": 1.0}
        return row | {"cost": cost, "contacted": int(cost), "goal": "prevent"}

    plan = bought(100) | {"bound": "contacts", "budget": Decimal(1000), "currency": "$"}
    plan["budgets"] = [{"unit_cost": Decimal(1)}]
    spends = (0, 25, 50, 100, 200, 1000, 2000)
    return plan, [bought(spend) | {"spend": Decimal(spend)} for spend in spends]


@pytest.mark.parametrize(
    ("most", "last_row", "said"),
    [
        (5000, "Double", "Twice the money would prevent about 14."),
        (
            144,
            "The most that can be spent",
            "At most $144 can be spent, which would prevent about 12.",
        ),
        (100, "The plan", "More money could not be spent."),
    ],
)
def test_the_budget_curve_goes_through_its_table_and_no_further(most, last_row, said):
    plan, whole = budgeted(Decimal(most))
    curve, table = other_budgets(plan, whole)
    ax = plot_budget_curve(pd.DataFrame(curve), plan=pd.DataFrame([plan]), ax=Figure().subplots())
    assert list(table)[-1] == last_row
    points = {tuple(point) for point in lines_of(ax)["Likeliest first"].get_xydata()}
    assert {(float(row["cost"]), row["events_prevented"]) for row in table.values()} <= points
    assert max(max(line.get_xdata()) for line in ax.lines) == min(most, 200)
    assert ax.get_xlabel() == "Cost ($)"
    assert said in wording.more_or_less(plan, table, curve)


def test_no_marker_hides_another_when_all_effects_are_equal():
    effects = ("rate_drop", "rate_drop_low", "rate_drop_high", "assumed_rate_drop")
    lists = pd.DataFrame(
        {"campaign": name, "listed_on": date(2030, month, 1), "goal": "prevent"}
        | dict.fromkeys(effects, 0.01)
        for name in ("calls", "texts")
        for month in (1, 2)
    )
    ax = plot_effect_by_day(lists, changes=[], ax=Figure(dpi=72).subplots())
    markers = [
        (line.get_transform().transform(line.get_xydata())[0], line)
        for line in ax.lines
        if line.get_marker() != "None"
    ]
    assert len(markers) == 4
    for (here, one), (there, other) in combinations(markers, 2):
        small, large = sorted((one, other), key=lambda line: line.get_markersize())
        is_ringed = large.get_mfc() == "none" and large.get_ms() > 1.5 * small.get_ms()
        assert is_ringed or np.hypot(*(here - there)) >= large.get_ms()


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("age", ["age"]),
        ("submissions_kind_exam_days_since_last", ["submissions_kind_exam_", "days_since_last"]),
        ("A letter and then a call from a nurse", ["A letter and then a", "call from a nurse"]),
        ("x" * 30, ["x" * 22, "x" * 8]),
        ("x" * 200 + "end", ["x" * 22] * 3 + ["…" + "x" * 18 + "end"]),
    ],
)
def test_a_long_label_is_wrapped_and_not_cut(name, lines):
    assert wrapped(name).split("\n") == lines
