import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pages import cells, launched, sections, smallest_chart_text, visit
from scipy.special import expit
from studies import people

from risklist.cli import execute
from risklist.models import lift_table
from risklist.report import plot_band_lift

browser = pytest.fixture(launched, scope="module", name="browser")


def scores(count=5000):
    rng = np.random.default_rng(0)
    signal, noise = rng.normal(size=(2, count))
    event = rng.random(count) < expit(2 * signal - 4)
    columns = {"reversed": -signal, "weak": signal + 2 * noise, "best": signal}
    return pd.DataFrame(columns | {"twin": signal + 0.1 * noise, "noise": noise, "event": event})


def evaluate(folder, *flags):
    scores().to_parquet(folder / "scores.parquet")
    assert execute(["evaluate", str(folder / "scores.parquet"), "--label=event", *flags]) == 0


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    evaluate(folder, "--score", "reversed", "weak", "best", f"--report={folder / 'page.html'}")
    return folder / "page.html"


def test_the_page_leads_with_the_best_score_and_warns_of_a_backwards_one(file, browser):
    page = visit(browser, file)
    opening = page.locator("#decision").inner_text()
    assert (
        "best finds the most events in the top 3%, and clearly beats the runner-up, weak" in opening
    )
    assert "Ranked by best" in opening
    assert [row[0] for row in cells(page, "metrics")] == ["best", "weak", "reversed"]
    (notice,) = page.locator("#notices li").all_text_contents()
    assert notice.startswith("reversed ranks backwards")


def test_printing_leaves_out_the_folded_tables(file, browser):
    page = visit(browser, file)
    page.emulate_media(media="print")
    shown = "parts => parts.map(part => part.checkVisibility())"
    assert set(page.locator("details").evaluate_all(shown)) == {False}
    assert set(page.locator("table:not(details *)").evaluate_all(shown)) == {True}


def test_charts_can_be_read_on_a_phone(file, browser):
    assert smallest_chart_text(visit(browser, file, 375)) >= 12


def test_many_scores_are_each_compared_with_the_best(tmp_path, capsys):
    names = list(scores().columns[:-1])
    evaluate(tmp_path, "--score", *names, "--top=0.03", "--format=json")
    found = json.loads(capsys.readouterr().out)
    events = {name: scores().nlargest(150, name)["event"].sum() for name in names}
    assert [events[name] for name in found["best_first"]] == sorted(events.values(), reverse=True)
    best, *others = found["best_first"]
    pairs = [(row["model"], row["other"]) for row in found["comparisons"]]
    assert pairs == [(best, other) for other in others]
    assert found["backwards"] == ["reversed"]


def test_a_narrow_lead_is_not_called_a_win(tmp_path, capsys):
    evaluate(tmp_path, "--score", "twin", "best", "--top=0.03")
    assert "does not clearly beat the runner-up" in " ".join(capsys.readouterr().out.split())


def test_several_rankings_share_a_few_wide_bands():
    rows, tops = scores(), np.arange(1, 101) / 100
    strata = pd.concat(
        lift_table(rows["event"], rows[name], top=tops).assign(model=name)
        for name in ("best", "weak")
    )
    line = plot_band_lift(strata, ax=Figure().subplots()).lines[0]
    ranked = rows.sort_values("best", ascending=False)["event"].to_numpy()
    bands = np.split(ranked, [50, 150, 500, 1000, 2500])
    assert line.get_ydata()[1:] == pytest.approx([band.mean() / ranked.mean() for band in bands])


def test_outside_scores_get_the_parts_that_apply(tmp_path):
    people().to_csv(source := tmp_path / "scores.csv")
    flags = ["--label=event", "--score=age", f"--report={tmp_path / 'page.html'}"]
    assert execute(["evaluate", str(source), *flags]) == 0
    assert "lift" in sections(tmp_path / "page.html")
    assert "budget" not in sections(tmp_path / "page.html")
    assert "are not risks, so they are left out here: age" in (tmp_path / "page.html").read_text()
