"""Chooses and draws what the report of scores made elsewhere shows."""

from typing import TYPE_CHECKING, Any

from risklist.report import ranking
from risklist.report.gallery import Gallery
from risklist.report.model_charts import plot_calibration
from risklist.wording import HEADLINE_TOP, contests, nearest

if TYPE_CHECKING:
    from risklist.tasks.evaluate.outside_scores import Answer


def evaluation_content(answer: "Answer", gallery: Gallery) -> dict[str, Any]:
    measured, names = answer.evaluation, list(answer.at_threshold)
    ranking.draw_lift(gallery, ranking.first_models(measured.lift_strata, names))
    ranking.draw_curves(gallery, ranking.first_models(measured.curves, names))
    calibrated = [name for name in names if (measured.calibration["model"] == name).any()]
    if calibrated:
        bins = ranking.first_models(measured.calibration, calibrated)
        gallery.draw("calibration", plot_calibration, bins)
    comparisons, top = answer.rows("comparisons"), HEADLINE_TOP
    if comparisons:
        top = nearest(comparisons, top)["top_fraction"]
    candidates = []
    for name in names:
        strata = answer.rows("lift_strata", name)
        metrics = answer.metrics(name)
        stratum = nearest(strata, top)
        candidates.append({"name": name, "metrics": metrics, "strata": strata, "stratum": stratum})
    return {
        "answer": answer,
        "question": answer.question,
        "candidates": candidates,
        "calibrated": calibrated,
        "contests": contests(comparisons, top),
    }
