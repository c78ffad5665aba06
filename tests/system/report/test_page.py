import re

import pytest
from matplotlib.figure import Figure
from pages import cells, launched, require_rounding, sections, smallest_chart_text, visit
from scored_studies import campaign, command, configure, latest, population, risks, scored_study
from studies import people, query

from risklist import flows, report

HOSTILE = "<img src=x onerror=alert(1)>$x^$"
MIX = f"""interventions = [
    {{ name = "{HOSTILE}", cost = 0.5, efficacy = 0.03 }},
    {{ name = "call", cost = 2, efficacy = 0.09 }},
]"""
OF_THE_MODEL = ["lift", "calibration", "models", "checks", "about"]
SECTIONS = ["outcomes", "decision", "programme", "budget", "reasons", *OF_THE_MODEL]


@pytest.fixture(scope="module")
def study(prefect_api, tmp_path_factory):
    study = tmp_path_factory.mktemp("report") / "study.toml"
    configure(study, campaign(HOSTILE, "budget = 600\ncontrol_share = 0.2", MIX))
    study.write_text(study.read_text().replace('"logistic"', '"logistic", { rank_by = "age" }'))
    population().to_parquet(study.parent / "today.parquet")
    people(seed=1).to_parquet(study.parent / "later.parquet")
    flows.run(study)
    flows.outcomes(study, "later.parquet")
    assert command("report", study, "--charts", study.parent / "charts") == 0
    return study


browser = pytest.fixture(launched, scope="module", name="browser")


class TestInABrowser:
    @pytest.mark.parametrize("width", [1200, 375])
    def test_the_figures_are_the_tables_and_nothing_is_fetched(self, study, browser, width):
        page = visit(browser, study.with_name("study-report.html"), width)
        plan = latest(study, "campaigns").iloc[0]
        tiles = page.locator("#decision .tiles dd").all_text_contents()
        require_rounding(tiles[0], plan["contacted"])
        require_rounding(tiles[2], plan["cost"])
        require_rounding(tiles[4], plan["events_prevented"])
        require_rounding(
            tiles[5], 0.95, plan["events_prevented_low"], plan["events_prevented_high"]
        )
        require_rounding(tiles[6], plan["events_prevented_at_random"])
        strata = latest(study, "lift_strata", "top_fraction").query("basis == 'holdout'")
        lines = page.locator("#holdout-all tbody tr").all_text_contents()
        columns = ["top_fraction", "people", "events", "precision", "recall", "lift"]
        for line, (_, row) in zip(lines, strata.iterrows(), strict=True):
            interval = row[["lift_low", "lift_high"]] if "(" in line else []
            require_rounding(line, *row[columns], *interval)

    def test_charts_can_be_read_on_a_phone(self, study, browser):
        assert smallest_chart_text(visit(browser, study.with_name("study-report.html"), 375)) >= 12

    def test_other_budgets_and_the_total_agree_with_the_plans(
        self, prefect_api, tmp_path_factory, browser
    ):
        bounds = ("recall = 0.4", "budget = 201", "budget = 300\ncontacts = 200")
        plans = [campaign(f"c{n}", bound, MIX) for n, bound in enumerate(bounds)]
        plans[1] = campaign("c1", bounds[1])
        study = scored_study(tmp_path_factory, *plans)
        flows.plan(study)
        assert command("report", study) == 0
        page = visit(browser, study.with_name("study-report.html"), 375)
        plans, curves = latest(study, "campaigns", "position"), latest(study, "budget_curves")
        for plan in plans.itertuples():
            (point,) = curves.query(
                "campaign == @plan.campaign and spend == @plan.cost"
            ).itertuples()
            assert point.events_prevented_at_random == pytest.approx(
                plan.events_prevented_at_random
            )
            assert point.events_prevented == pytest.approx(plan.events_prevented)
        ranked = risks(study).sort_values(ascending=False).to_numpy()
        for row, share in zip(cells(page, "what-ifs-1"), (0.25, 0.5, 1, 2), strict=True):
            assert abs(int(row[2].replace(",", "")) - share * plans["contacted"][0]) < 3
        left = ranked[plans["contacted"][0] :]
        for row, calls in zip(cells(page, "what-ifs-2"), (25, 50, 100, 201), strict=True):
            require_rounding(" ".join(row[1:]), 2 * calls, calls, 0.3 * left[:calls].sum())
        summed = plans[["contacted", "cost", "events_prevented"]].sum()
        require_rounding(" ".join(cells(page, "total")[-1]), *summed)

    def test_users_text_stays_text(self, study, browser):
        page = visit(browser, study.with_name("study-report.html"))
        assert HOSTILE in page.locator("#decision").inner_text()
        assert page.locator("img, script").count() == 0


def test_the_page_has_every_section_in_order_and_no_ones_id(study):
    file = study.with_name("study-report.html")
    assert sections(file) == SECTIONS
    assert "planned less than an hour ago" in file.read_text(encoding="utf-8")
    words = set(re.findall(r"(?<![\w.#])\d{6}\b", file.read_text(encoding="utf-8")))
    assert words.isdisjoint(latest(study, "targets")["entity_id"])


def test_charts_are_saved_as_pictures(study):
    pictures = {file.stem: file.read_bytes() for file in study.with_name("charts").iterdir()}
    assert {"lift", "gain", "roc", "precision-recall", "calibration"} <= pictures.keys()
    assert all(content.startswith(b"\x89PNG") for content in pictures.values())


def test_one_candidate_and_no_campaign_still_make_a_page(prefect_api, tmp_path_factory):
    study = scored_study(tmp_path_factory)
    assert command("report", study, "-o", file := study.with_name("page.html")) == 0
    assert sections(file) == ["decision", *OF_THE_MODEL]
    assert "Do they really differ" not in file.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("plot", "table", "x", "y"),
    [
        (report.plot_lift, "lift_strata where basis = 'holdout'", "top_fraction", "lift"),
        (report.plot_gain, "lift_strata where basis = 'holdout'", "top_fraction", "recall"),
        (report.plot_budget_curve, "budget_curves", "spend", "events_prevented"),
    ],
)
def test_a_chart_draws_a_tables_rows_on_the_given_axes(study, plot, table, x, y):
    rows, ax = query(study, f"from risklist.latest_{table}"), Figure().subplots()
    assert plot(rows, ax=ax) is ax
    drawn = {tuple(point) for line in ax.lines for point in line.get_xydata()}
    assert set(zip(rows[x], rows[y], strict=True)) <= drawn
