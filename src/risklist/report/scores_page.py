"""Chooses and draws what the report of scores made elsewhere shows."""

from typing import TYPE_CHECKING, Any

from risklist.report import ranking
from risklist.report.charts.gallery import Gallery
from risklist.report.charts.model_charts import plot_calibration
from risklist.wording import contests, verbs

if TYPE_CHECKING:
    from risklist.tasks.evaluate.outside_scores import Answer


def evaluation_content(answer: "Answer", gallery: Gallery) -> dict[str, Any]:
    measured, names = answer.evaluation, answer.best_first
    ranking.draw_lift(gallery, ranking.first_models(measured.lift_strata, names))
    ranking.draw_curves(gallery, ranking.first_models(measured.curves, names))
    calibrated = [name for name in names if (measured.calibration["model"] == name).any()]
    if calibrated:
        bins = ranking.first_models(measured.calibration, calibrated)
        gallery.draw("calibration", plot_calibration, bins)
    candidates = []
    for name in names:
        strata = answer.rows("lift_strata", name)
        metrics = answer.metrics(name)
        stratum = answer.at_top[name]
        candidates.append({"name": name, "metrics": metrics, "strata": strata, "stratum": stratum})
    compared = contests(answer.rows("comparisons"), answer.top)
    compared.sort(key=lambda pair: sorted(names.index(pair[side]) for side in ("model", "other")))
    return {
        "answer": answer,
        "question": answer.question,
        "says": verbs(answer.question.goal),
        "candidates": candidates,
        "calibrated": calibrated,
        "contests": compared,
        "budgets": sorted(answer.budgets, key=lambda row: names.index(row["model"])),
    }
