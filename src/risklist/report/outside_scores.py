"""Chooses and draws what the report of scores made elsewhere shows."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from risklist.report import ranking
from risklist.report.gallery import Gallery
from risklist.report.model_charts import plot_calibration
from risklist.report.ranking import Record
from risklist.wording import HEADLINE_TOP, nearest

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
    comparisons, top = _records(measured.comparisons), HEADLINE_TOP
    if comparisons:
        top = nearest(comparisons, top)["top_fraction"]
    candidates = []
    for name in names:
        strata = _records(measured.lift_strata, name)
        metrics = {row["metric"]: row["value"] for row in _records(measured.metrics, name)}
        stratum = nearest(strata, top)
        candidates.append({"name": name, "metrics": metrics, "strata": strata, "stratum": stratum})
    return {
        "answer": answer,
        "question": answer.question,
        "candidates": candidates,
        "calibrated": calibrated,
        "contests": ranking.contests(comparisons, top=top),
    }


def _records(table: pd.DataFrame, model: str | None = None) -> list[Record]:
    own = table if model is None else table[table["model"] == model]
    return [{str(key): value for key, value in row.items()} for row in own.to_dict("records")]
