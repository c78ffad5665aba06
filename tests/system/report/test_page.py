import re
from io import BytesIO

import pytest
from firefox import running_firefox
from matplotlib.figure import Figure
from pages import (
    Chromium,
    cells,
    launched,
    printed_pages,
    require_rounding,
    sections,
    smallest_chart_text,
    visit,
)
from PIL import Image
from scored_studies import campaign, command, configure, latest, population, risks, scored_study
from studies import people, query

from risklist import flows, report

HOSTILE = "<img src=x onerror=alert(1)>$x^$"
MIX = f"""interventions = [
    {{ name = "{HOSTILE}", cost = 0.5, efficacy = 0.03 }},
    {{ name = "call", cost = 2, efficacy = 0.09 }},
]"""
OF_THE_MODEL = ["lift", "calibration", "models", "checks", "about"]
SECTIONS = ["decision", "budget", "reasons", "health", *OF_THE_MODEL]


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


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, browser, tmp_path_factory):
    if request.param == "chromium":
        yield Chromium(browser)
    else:
        with running_firefox(tmp_path_factory.mktemp("firefox")) as firefox:
            yield firefox


def each(tab, selector, expression):
    return tab.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => {expression})")


class TestInEachBrowser:
    @pytest.mark.parametrize(("width", "height"), [(1280, 720), (375, 812)])
    def test_the_first_screen_has_the_decision_and_nothing_sticks_out(
        self, study, tab, width, height
    ):
        tab.open(study.with_name("study-report.html"), width, height)
        bottoms = each(tab, "#to-do-1, #brings, #answers", "e.getBoundingClientRect().bottom")
        assert len(bottoms) == 3
        assert max(bottoms) <= height
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        labels = each(tab, "svg text", "e.getBoundingClientRect().toJSON()")
        assert (
            0 <= min(box["left"] for box in labels) < max(box["right"] for box in labels) <= width
        )
        assert not any("…" in text for text in each(tab, "svg text", "e.textContent"))
        assert all(each(tab, "a", "!!document.querySelector(e.hash)"))

    def test_a_table_has_a_shadow_at_each_edge_that_hides_more(self, study, tab):
        def shadows(table, scrolled):
            tab.evaluate(f"void ({table}.scrollIntoView(), {table}.scrollLeft = {scrolled})")
            box = tab.evaluate(f"{table}.getBoundingClientRect().toJSON()")
            picture = Image.open(BytesIO(tab.screenshot())).convert("L")
            edges = (box["left"] + 1, box["right"] - 2)
            return [picture.getpixel((round(x), round(box["top"]) + 2)) < 220 for x in edges]

        tab.open(study.with_name("study-report.html"), 340, 700)
        wide, narrow = (
            f"document.getElementById('{t}').parentNode" for t in ("metrics", "confusion")
        )
        assert shadows(wide, 0) == [False, True]
        assert shadows(wide, 1000) == [True, False]
        assert shadows(narrow, 0) == [False, False]

    def test_the_print_has_every_chart_whole_and_no_folded_table(self, study, tab):
        tab.open(study.with_name("study-report.html"), 1280, 720)
        tab.evaluate("document.querySelector('#calibration details').open = true")
        pages = printed_pages(tab)
        assert "What to do on" in pages[0]
        assert "Is the model working?" in pages[0]
        assert len(pages) <= 12
        assert all(pages)
        text = " ".join(pages)
        assert "The calibration slope is" in text
        assert [
            title
            for title in each(tab, "details:not([open]) > summary", "e.textContent")
            if title in text
        ] == []
        assert "history_rows" not in text
        for title, axis in (
            ("What more or less money would do", "Cost"),
            ("Gain at the top", "Share of people, likeliest first"),
            ("Predicted against observed", "Predicted rate"),
            ("ROC curve", "False positive rate"),
        ):
            assert any(title in page and axis in page for page in pages), title

    def test_the_validation_record_prints_by_itself(self, study, tab):
        tab.open(study.with_name("study-report.html"), 1280, 720)
        tab.evaluate("document.getElementById('about-alone').click()")
        pages = printed_pages(tab)
        assert pages[0].startswith("About this model")
        assert "What to do" not in " ".join(pages)


def test_the_table_of_models_shows_what_the_choice_rests_on(study, browser):
    page = visit(browser, study.with_name("study-report.html"))
    losses = latest(study, "metrics", "value").query("metric == 'levelled_log_loss'")
    assert page.locator("#metrics th").nth(1).inner_text() == "Log-loss at the right level"
    for row, loss in zip(cells(page, "metrics"), losses["value"], strict=True):
        require_rounding(row[1], loss)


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
        (report.plot_budget_curve, "budget_curves", "cost", "events_prevented"),
    ],
)
def test_a_chart_draws_a_tables_rows_on_the_given_axes(study, plot, table, x, y):
    rows, ax = query(study, f"from risklist.latest_{table}"), Figure().subplots()
    assert plot(rows, ax=ax) is ax
    drawn = {tuple(point) for line in ax.lines for point in line.get_xydata()}
    assert set(zip(rows[x], rows[y], strict=True)) <= drawn
