"""A study's current aggregate results, read in one go for the terminal and the report."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from risklist import sql
from risklist.settings.study import Campaign, Settings
from risklist.tasks.db import Record, fetch_all
from risklist.tasks.past.event import Event
from risklist.tasks.store.findings import read_lists, read_pools, refuting_effect
from risklist.tasks.store.funnels import effects_on_reached, read_funnels
from risklist.tasks.store.lists import fetch_lists, redrawn_arms, standing
from risklist.tasks.store.results_file import NoResultsError, latest, reading
from risklist.tasks.store.track_record import TrackRecord, read_track_record
from risklist.wording import (
    AUDIT_BASES,
    HEADLINE_TOP,
    did_it_work,
    is_anyone_missed,
    is_it_healthy,
    miscounted,
    model_is_worse,
    nearest,
    plan_heading,
    plan_state,
)

# No table here has a row for a person.
TABLES = (
    "runs",
    "checks",
    "metrics",
    "importances",
    "lift_strata",
    "calibration",
    "comparisons",
    "curves",
    "campaigns",
    "exclusions",
    "budgets",
    "budget_curves",
    "used_lists",
    "quotas",
    "common_reasons",
    "recipients",
    "audits",
    "trial_arms",
    "trial_gains",
    "effect_updates",
    "reach_updates",
    "reach_audits",
)
FLOWS = ("train", "score", "plan", "contacts", "outcomes")


@dataclass(frozen=True)
class Summary:
    study: str
    event: Event  # The study's, today. A row that has its own goes by that.
    tables: dict[str, list[Record]]  # The latest_ views, by the tables' names.
    models: list[Record]  # The candidates of the current training run, the current model first.
    candidate_strata: list[Record]  # Every candidate's held-out strata.
    history: list[Record]  # Every run, from the newest back.
    rates: list[Record]  # The population's rate at each training run, from the oldest on.
    confusion: list[Record]  # Held-out people on each side of each campaign's cut-off.
    lists: list[Record]  # Every used list, with its latest results.
    pools: list[Record]  # The pooled effect of each campaign and event.
    funnels: list[Record]  # What was done about each list that has statuses, by intervention.
    reached: dict[object, Record | None]  # See on_reached.
    cautions: list[str]  # What has got worse, is stale or has no skill.
    stale_plan: str  # The one of those that planning again would clear.
    track: TrackRecord
    description: str
    currency: str

    @property
    def goal(self) -> str:
        return self.event.goal

    @property
    def failures(self) -> list[Record]:
        """Each flow's last run, if it failed. Its error may quote a row of the data."""
        last = {run["flow"]: run for run in reversed(self.history)}
        return [last[flow] for flow in FLOWS if last.get(flow, {}).get("status") == "failed"]

    @property
    def notices(self) -> list[str]:
        return self.cautions + [
            f"The last {run['flow']} run failed on {run['finished_at']:%Y-%m-%d}: {run['error']}"
            for run in self.failures
        ]

    def run(self, flow: str) -> Record | None:
        return next((run for run in self.tables["runs"] if run["flow"] == flow), None)

    def strata(self, basis: str) -> list[Record]:
        found = [row for row in self.tables["lift_strata"] if row["basis"] == basis]
        return sorted(found, key=lambda row: row["top_fraction"])

    def metrics(self, model_id: str) -> dict[str, float]:
        return {
            row["metric"]: row["value"]
            for row in self.tables["metrics"]
            if row["model_id"] == model_id
        }

    def calibration(self, basis: str) -> list[Record]:
        bins = [row for row in self.tables["calibration"] if row["basis"] == basis]
        return sorted(bins, key=lambda row: row["bin"])

    @property
    def findings(self) -> list[Record]:
        """The newest measured list, and those of the same month or scores. The newest first."""
        latest = [used for used in self.lists if used["is_latest"]]
        return sorted(latest, key=lambda used: used["listed_on"], reverse=True)

    def pool_of(self, used: Record) -> Record | None:
        """The pooled effect that a list's is part of, if it has several lists."""
        for pool in self.pools if used["effect"] else ():
            if all(pool[key] == used[key] for key in ("campaign", "event")) and pool["lists"] > 1:
                return pool
        return None

    def on_reached(self, row: Record) -> Record | None:
        """The effect for each person reached, of a list or of a pool."""
        return self.reached.get(row["list_id"] or (row["campaign"], row["event"]))

    @property
    def campaigns(self) -> list[Record]:
        planned = sorted(self.tables["campaigns"], key=lambda row: row["position"])
        # A campaign that learns has taken its control arms into account already.
        learning = {row["campaign"] for row in self.tables["effect_updates"]}
        pools = [
            p for p in self.pools if p["campaign"] not in learning and p["event"] == self.event
        ]
        shared = {"currency": self.currency, "event": self.event_of("plan")}
        return [
            row
            | shared
            | {
                "refuted_by": refuting_effect(row, pools),
                **{
                    t: self.of_campaign(t, row) for t in ("budgets", "common_reasons", "recipients")
                },
            }
            for row in planned
        ]

    def event_of(self, flow: str) -> Event:
        run = self.run(flow)
        return Event.of_run(run["settings"]) if run else self.event

    @property
    def result_lines(self) -> dict[str, str]:
        """By campaign, the answer to "Did the last list work?". Empty until outcomes are in."""
        newest = {used["campaign"]: used for used in reversed(self.findings)}
        return {
            name: did_it_work(newest[name], self.pool_of(newest[name])) for name in sorted(newest)
        }

    @property
    def health_line(self) -> str:
        """The answer to "Is the model working?"."""
        track, has_outcomes = self.track, self.run("outcomes") is not None
        tested = nearest(self.strata("holdout"), 0.1)
        return is_it_healthy(
            self.models[0], track.health, track.alarm, tested=tested, has_outcomes=has_outcomes
        )

    @property
    def trial_arms(self) -> list[Record]:
        """The control arm first."""
        arms = [row | {"event": self.event_of("train")} for row in self.tables["trial_arms"]]
        return sorted(arms, key=lambda row: (not row["is_control"], row["arm"]))

    @property
    def may_overlap(self) -> bool:
        """Whether the plan lets someone be on two lists."""
        planned = self.run("plan")
        campaigns = json.loads(planned["settings"])["campaigns"] if planned else []
        return any(campaign["allow_overlap"] for campaign in campaigns[1:])

    @property
    def headline_top(self) -> float:
        """The share of people that the first campaign contacts, or a usual one."""
        scored = self.run("score")
        contacted = [row["contacted"] for row in self.campaigns if row["contacted"]]
        if not scored or not contacted:
            return HEADLINE_TOP
        # Past the top fifth, every ranking's lift is on its way to 1.
        return min(float(contacted[0] / scored["people"]), 0.2)

    def audit(self, basis: str) -> list[Record]:
        event = self.event_of("train")
        rows = [row | {"event": event} for row in self.tables["audits"] if row["basis"] == basis]
        return sorted(rows, key=lambda row: row["position"])

    @property
    def audit_line(self) -> str:
        """The answer to "Is any group worse served?". Empty if none is."""
        return is_anyone_missed([self.audit(basis) for basis in AUDIT_BASES])

    def of_campaign(self, table: str, campaign: Record) -> list[Record]:
        return [row for row in self.tables[table] if row["campaign"] == campaign["campaign"]]


def day_of_plan(summary: Summary) -> date | None:
    run = summary.run("plan")
    return (run["as_of"] or run["finished_at"].date()) if run else None


def exported_lists(summary: Summary) -> list[Record]:
    """The used lists of the current plan, or of its day: a campaign has one list a day."""
    run, day = summary.run("plan"), day_of_plan(summary)
    return [
        used
        for used in summary.lists
        if run and not used["cancelled_at"]
        if used["plan_run_id"] == run["run_id"] or used["listed_on"] == day
    ]


def plan_opening(summary: Summary) -> tuple[str, str]:
    """The plan's heading, and what has become of it. Once outcomes are in, it is no advice."""
    exported, run = exported_lists(summary), summary.run("plan")
    measured = {used["campaign"] for used in exported if used["outcomes_run_id"]}
    wanted = {row["campaign"] for row in summary.campaigns if row["contacted"]}
    is_over = bool(measured) and wanted <= measured
    state = plan_state(exported, run["run_id"], is_over=is_over) if run else ""
    return plan_heading(day_of_plan(summary), is_over=is_over), state


def read_summary(study: Settings) -> Summary:
    with reading(study) as con:
        tables = {table: latest(con, study, table) for table in TABLES}
        history = fetch_all(con, sql.load("store/runs"), study=study.name, run_id=None)
        current = {run["flow"]: run for run in tables["runs"]}
        if "train" not in current:
            error = history[0]["error"] if history else None
            why = f"Its last run failed: {error}" if error else "Run `risklist run` first."
            raise NoResultsError(f"The study {study.name} has no results yet. {why}")
        trained, planned = current["train"]["run_id"], current.get("plan", {}).get("run_id")
        every_model = fetch_all(con, sql.load("store/models"), study=study.name)
        models = [model for model in every_model if model["run_id"] == trained]
        models.sort(key=lambda model: (not model["is_champion"], not model["is_selected"]))
        lists, funnels = read_lists(con, study.name), read_funnels(con, study.name)
        used = standing(fetch_lists(con), study.name)
        redrawn = filter(None, (redrawn_arms(study, one, used) for one in study.campaigns))
        track = read_track_record(con, study.name, models[0])
        # So that no one is told to set what they have set since.
        holding_back = {campaign.name for campaign in study.campaigns if campaign.control_share}
        for row in lists:
            row["has_control_share"] = row["campaign"] in holding_back
        for row in track.health:
            row["has_control_share"] = len(holding_back) == len(study.campaigns)
        stale_plan = _stale_plan(study, current, history, track)
        return Summary(
            study=study.name,
            event=Event.of(study),
            tables=tables,
            models=models,
            candidate_strata=fetch_all(
                con, sql.load("store/of_run"), table_name="lift_strata", run_id=trained
            ),
            history=history,
            rates=fetch_all(con, sql.load("store/rates"), study=study.name),
            confusion=fetch_all(con, sql.load("store/confusion"), run_id=planned),
            lists=lists,
            pools=read_pools(con, study.name),
            funnels=funnels,
            reached=effects_on_reached(con, lists, funnels),
            track=track,
            description=study.description,
            currency=study.currency,
            stale_plan=stale_plan,
            cautions=[
                *([model_is_worse(track.alarm)] if track.alarm else []),
                *_model_cautions(current, models[0]),
                *filter(None, [stale_plan]),
                *redrawn,
                *filter(None, [miscounted(lists)]),
            ],
        )


def _model_cautions(current: dict[str, Record], model: Record) -> Iterator[str]:
    score = current.get("score")
    if not model["has_skill"]:
        yield "The model shows no skill: its lists may be no better than random ones."
    if score and score["model_id"] != model["model_id"]:
        yield (
            f"The scores{' and the plan' * ('plan' in current)} are stale: they come from model "
            f"{score['model_id']}, and the champion is now {model['model_id']}. "
            "Run `risklist score`."
        )


def _stale_plan(
    study: Settings, current: dict[str, Record], history: list[Record], track: TrackRecord
) -> str:
    if not (plan := current.get("plan")):
        return ""
    score, settings = current.get("score"), json.loads(plan["settings"])
    if score and plan["scores_run_id"] != score["run_id"]:
        return "The plan is stale: there are newer scores. Run `risklist plan`."
    if tuple(map(Campaign.model_validate, settings["campaigns"])) != study.campaigns:
        return (
            "The plan is a what-if, or stale: the study's campaigns differ from those that it "
            "was made for."
        )
    if settings["data"].get("goal", "prevent") != study.data.goal:
        return "The plan is stale: it was made for another data.goal. Run `risklist plan`."
    if (track.has_moved or any(c.learn for c in study.campaigns)) and any(
        run["finished_at"] > plan["finished_at"]
        for run in history
        if (run["flow"], run["status"]) == ("outcomes", "succeeded")
    ):
        return "The plan has not yet learnt from the latest outcomes. Run `risklist plan`."
    return ""
