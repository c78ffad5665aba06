"""A study's current aggregate results, read in one go for the terminal and the report."""

import json
from dataclasses import dataclass

from risklist import sql
from risklist.study import Study
from risklist.tasks.results_file import NoResultsError, latest, reading
from risklist.tasks.warehouse import Row, rows

# No table here has a row for a person.
TABLES = (
    *(
        "runs",
        "checks",
        "metrics",
        "importances",
        "lift_strata",
        "calibration",
        "comparisons",
        "curves",
    ),
    *("campaigns", "exclusions", "budgets", "budget_curves", "used_lists", "effects"),
)


@dataclass(frozen=True)
class Summary:
    study: str
    tables: dict[str, list[Row]]  # The latest_ views, by the tables' names.
    models: list[Row]  # The candidates of the current training run, the current model first.
    candidate_strata: list[Row]  # Every candidate's held-out strata.
    history: list[Row]  # Every run, from the newest back.
    notices: list[str]  # What is stale, and what failed since.

    def run(self, flow: str) -> Row | None:
        return next((run for run in self.tables["runs"] if run["flow"] == flow), None)

    def strata(self, basis: str) -> list[Row]:
        own = [row for row in self.tables["lift_strata"] if row["basis"] == basis]
        return sorted(own, key=lambda row: row["top_fraction"])

    def metrics(self, model_id: str) -> dict[str, float]:
        return {
            row["metric"]: row["value"]
            for row in self.tables["metrics"]
            if row["model_id"] == model_id
        }

    @property
    def campaigns(self) -> list[Row]:
        return sorted(self.tables["campaigns"], key=lambda row: row["position"])

    def of_campaign(self, table: str, campaign: Row) -> list[Row]:
        return [row for row in self.tables[table] if row["campaign"] == campaign["campaign"]]


def read_summary(study: Study) -> Summary:
    with reading(study) as con:
        tables = {table: latest(con, study, table) for table in TABLES}
        history = rows(con, sql.load("results/runs"), study=study.name, run_id=None)
        current = {run["flow"]: run for run in tables["runs"]}
        if "train" not in current:
            failed = (
                f" Its last run failed: {history[0]['error']}"
                if history and history[0]["error"]
                else ""
            )
            raise NoResultsError(
                f"The study {study.name} has no results yet.{failed or ' Run `risklist run` first.'}"
            )
        trained = current["train"]["run_id"]
        models = [
            m
            for m in rows(con, sql.load("results/models"), study=study.name)
            if m["run_id"] == trained
        ]
        strata = rows(con, sql.load("results/of_run", table_name="lift_strata"), run_id=trained)
    models.sort(key=lambda model: (not model["is_champion"], not model["is_selected"]))
    return Summary(
        study.name, tables, models, strata, history, _notices(study, current, models[0], history)
    )


def _notices(study: Study, current: dict[str, Row], model: Row, history: list[Row]) -> list[str]:
    notices = []
    score, plan = current.get("score"), current.get("plan")
    if not model["has_skill"]:
        notices.append("The model shows no skill: its lists may be no better than random ones.")
    if score and score["model_id"] != model["model_id"]:
        notices.append(
            f"The scores{' and the plan are' if plan else ' are'} stale: they come from model {score['model_id']}, and the "
            f"champion is now {model['model_id']}. Run `risklist score`."
        )
    if score and plan and plan["scores_run_id"] != score["run_id"]:
        notices.append("The plan is stale: there are newer scores. Run `risklist plan`.")
    elif (
        plan
        and json.loads(plan["settings"])["campaigns"] != study.model_dump(mode="json")["campaigns"]
    ):
        notices.append(
            "The plan is a what-if, or stale: the study's campaigns differ from those that it was made for."
        )
    for flow in ("train", "score", "plan", "outcomes"):
        last = next((run for run in history if run["flow"] == flow), None)
        if last and last["status"] == "failed":
            notices.append(
                f"The last {flow} run failed on {last['finished_at']:%Y-%m-%d}: {last['error']}"
            )
    return notices
