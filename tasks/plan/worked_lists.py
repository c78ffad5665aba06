"""What the statuses of earlier lists teach a plan: reach, participation and the team's pace."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist.models.campaigns.plan_rows import BudgetRow
from risklist.models.campaigns.reach import Funnel, ReachUpdate, pace_too_slow, update_reach
from risklist.settings.study import Campaign, Intervention, Settings
from risklist.tasks.db import Record
from risklist.tasks.runs.run import Run
from risklist.tasks.store.funnels import read_funnels
from risklist.tasks.store.results_file import reading
from risklist.wording import list_too_long


@dataclass(frozen=True)
class Worked:
    rows: Sequence[Record] = ()  # Of list_funnels, from the oldest on.

    @classmethod
    def of(cls, study: Settings, as_of: date | None) -> "Worked":
        with reading(study) as con:
            rows = read_funnels(con, study.name)
        return cls([row for row in rows if row["listed_on"] <= (as_of or date.max)])

    def updates(self, campaign: Campaign) -> list[ReachUpdate]:
        found, noted = [], {row["list_id"] for row in self.rows if row["took_part"]}
        for option in campaign.interventions:
            if rows := self._of(campaign.name, option.name):
                lists, marks = (
                    [Funnel.total([r]) for r in rows],
                    [r["list_id"] in noted for r in rows],
                )
                found.append(update_reach(campaign.name, option, lists, records_taking_part=marks))
        return found

    def with_reach(self, campaign: Campaign) -> tuple[Intervention, ...]:
        """The campaign's interventions, with reach and participation as they are now known."""
        known = {
            update.intervention: {"reach": update.reach, "participation": update.participation}
            for update in self.updates(campaign)
        }
        return tuple(o.model_copy(update=known.get(o.name)) for o in campaign.interventions)

    def too_long(self, budget: BudgetRow) -> str:
        """A warning, if the team has not been getting through as many as are planned."""
        lists = [Funnel.total([row]) for row in self._of(budget.campaign, budget.intervention)]
        if not (pace := pace_too_slow(lists, budget.contacted)):
            return ""
        return list_too_long(vars(budget) | pace._asdict() | {"most": pace.most})

    def _of(self, campaign: str, intervention: str) -> list[Record]:
        return [
            row
            for row in self.rows
            if (row["campaign"], row["intervention"]) == (campaign, intervention)
            and row["no_status"] < row["listed"]
        ]


def note_statuses(run: Run, worked: Worked, budgets: Sequence[BudgetRow]) -> tuple[Path, ...]:
    """Stage the typed figures beside those that were used, and warn of lists that are too long."""
    for warning in filter(None, map(worked.too_long, budgets)):
        run.warn(warning)
    updates = [update for campaign in run.study.campaigns for update in worked.updates(campaign)]
    return run.stage_tables({"reach_updates": updates})
