"""The risks that a plan counts on: the model's own, adjusted to the best evidence."""

from datetime import date

from risklist import sql
from risklist.models.evaluation.recalibration import Recalibration
from risklist.settings.study import Settings
from risklist.tasks.plan.scores import Scores
from risklist.tasks.runs.step import step
from risklist.tasks.store.health_records import bearing_on, read_health
from risklist.tasks.store.results_file import reading
from risklist.tasks.store.stored_bins import held_out_bins, periods_of_health


@step
def recalibrate(study: Settings, scores: Scores, day: date, as_of: date | None) -> Recalibration:
    model_id = scores.model_id
    with reading(study) as con:
        rows = bearing_on(con, read_health(con, study.name, model_id), model_id, as_of)
        held_out, periods = held_out_bins(con, model_id), periods_of_health(con, rows, model_id)
    return Recalibration.of(held_out, periods, swing=scores.period_swing, day=day)


def adjusted_risk(recalibration: Recalibration) -> str:
    """`Recalibration.adjusted` as SQL, of a column `risk`."""
    if not recalibration.basis:
        return "risk"
    numbers = (*recalibration.change, recalibration.curve.centre, recalibration.curve.knee)
    level, slope, bend, centre, knee = (f"({sql.literal(float(n))})" for n in numbers)
    x = "ln(greatest(risk, 1e-15) / greatest(1 - risk, 1e-15))"
    change = f"{level} + {slope} * ({x} - {centre}) + {bend} * greatest({x} - {knee}, 0)"
    return f"1 / (1 + exp(-({x} + {change})))"
