"""What using a plan's lists comes to: who is taken off, and what is put on record."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from pathlib import Path

from risklist import sql
from risklist.errors import RisklistError
from risklist.settings.study import Campaign
from risklist.tasks.db import (
    Connection,
    Record,
    exactly,
    execute,
    fetch_all,
    fetch_value,
    parquet,
    write_parquet,
)
from risklist.tasks.lists.control_arms import members_of
from risklist.tasks.lists.cooldown import cooling_lists
from risklist.tasks.lists.screening import Screening
from risklist.tasks.past.event import Event
from risklist.tasks.store.lists import ListRecord, ScoringRun, UsedList
from risklist.wording import people

log = logging.getLogger(__name__)

TAKEN_OFF = "were taken off by the first export"
REFUSED, WRONG_DETAILS = "have refused further contact", "have wrong details on record"
# Statuses may take this share off a contact arm alone before it is no longer like its controls.
UNEVEN_SHARE = 0.02


@dataclass(frozen=True)
class Draft:
    """A plan's list for one campaign."""

    campaign: Campaign
    record: UsedList  # As it would be written. It has no id yet.
    in_use: UsedList | None  # The list that this very plan is on record as.

    @property
    def planned(self) -> str:
        run_id, name = map(sql.literal, (self.record.plan_run_id, self.campaign.name))
        return f"(from targets where run_id = {run_id} and campaign = {name})"


@dataclass(frozen=True)
class Use:
    draft: Draft
    used: UsedList
    is_new: bool
    withheld: Path  # Those who were planned, and are not handed over.


def draft_lists(
    con: Connection,
    plan: Record,
    scoring: ScoringRun,
    own: Sequence[UsedList],
    excluded_today: Mapping[str, Sequence[str]],
    day: date,
) -> Iterator[Draft]:
    """Each campaign is as it was planned, with any exclusion list that it has gained since."""
    settings = json.loads(plan["settings"])
    stored = {campaign["name"]: campaign for campaign in settings["campaigns"]}
    for row in fetch_all(con, sql.load("lists/planned"), run_id=plan["run_id"]):
        name, list_ids = row["campaign"], row.pop("list_ids")
        exclude = dict.fromkeys([*stored[name]["exclude"], *excluded_today.get(name, ())])
        campaign = Campaign.model_validate(stored[name] | {"exclude": tuple(exclude)})
        record = UsedList(
            **row,
            study=plan["study"],
            list_id="",
            event=replace(scoring.event, goal=Event.of_run(plan["settings"]).goal),
            listed_on=day,
            plan_run_id=plan["run_id"],
            scores_run_id=scoring.run_id,
            id_column=settings["data"]["id"],
            person_column=settings["data"].get("person"),
            seed=settings["seed"],
            allows_overlap=campaign.allow_overlap,
        )
        yield Draft(campaign, record, next((u for u in own if u.list_id in list_ids), None))


def has_same_people(con: Connection, draft: Draft, screening: Screening, other: UsedList) -> bool:
    query = sql.load(
        "lists/same_people",
        planned=draft.planned,
        members=members_of(other.study, [other]),
        taken_off=_taken_off(other),
        opted_out=screening.opted_out(draft.campaign.exclude),
    )
    return bool(fetch_value(con, query))


def withhold(
    con: Connection, draft: Draft, used: UsedList, screening: Screening, file: Path, *, is_new: bool
) -> Use:
    """Take off who has opted out or left since the plan. Both arms lose them, and stay alike."""
    reasons = {
        "left before the day of contact": screening.gone() if is_new else None,
        TAKEN_OFF: None if is_new else _taken_off(used),
        "came onto an exclusion list after the plan": screening.opted_out(draft.campaign.exclude),
        "have been erased": screening.erased(),
        REFUSED: screening.refused(),
    }
    cases = [f"when entity_id in (from {ids}) then '{why}'" for why, ids in reasons.items() if ids]
    for option in draft.campaign.interventions:
        is_barred = f"entity_id in (from {screening.with_wrong_details(option.name)})"
        is_given = f"intervention = {sql.literal(option.name)}"
        cases.append(f"when {is_given} and {is_barred} then '{WRONG_DETAILS}'")
    query = f"select campaign, entity_id, arm, case {' '.join(cases)} end as why"
    write_parquet(con, f"{query} from {draft.planned} where why is not null", file)
    counts = "why, count(*) as people, count(*) filter (where arm = 'control') as controls"
    rows = fetch_all(con, f"select {counts} from {parquet(file)} group by why order by why")
    if is_new and used.controls:
        _require_even_arms(used, [row for row in rows if row["why"] in (REFUSED, WRONG_DETAILS)])
    for row in rows:
        if row["why"] != TAKEN_OFF:
            said = f"{row['people']:,} of the people planned for {used.campaign} {row['why']}"
            refill = " For a full list, plan just before exporting, with --as-of its day."
            log.warning("%s, and are left out.%s", said, refill * is_new)
        if is_new:
            contacts = used.contacts - row["people"] + row["controls"]
            used = replace(used, contacts=contacts, controls=used.controls - row["controls"])
    return Use(draft, used, is_new, file)


def _require_even_arms(used: UsedList, barred: Sequence[Record]) -> None:
    """A plan that came before the statuses kept the old arms, and only contacts have statuses."""
    count = sum(row["people"] for row in barred)
    if count > UNEVEN_SHARE * used.contacts and not any(row["controls"] for row in barred):
        raise RisklistError(
            f"Since the plan, a refusal or wrong details came in for {people(count)} on the list "
            f"of {used.campaign}, all in its contact arm. Without them the arms would differ, and "
            "bias the measured effect. Run `risklist plan` again, then export."
        )


def require_no_one_waiting(
    con: Connection, use: Use, screening: Screening, of_plan: Sequence[UsedList]
) -> None:
    """Another day than the plan's, or a list that was used after it, may bring a cool-down.

    The lists `of_plan` share people only where the study allows it.
    """
    used, others = use.used, [other for other in screening.history if other not in of_plan]
    cooling = cooling_lists(others, used.study, use.draft.campaign, used.listed_on)
    waiting = f"entity_id in (from {screening.on_lists(cooling)})"
    kept = f"entity_id not in (select entity_id from {parquet(use.withheld)})"
    if too_soon := fetch_value(
        con, f"select count(*) from {use.draft.planned} where {waiting} and {kept}"
    ):
        names = (f"{u.list_id}{f' of {u.study}' * (u.study != used.study)}" for u in cooling)
        raise RisklistError(
            f"On {used.listed_on}, {people(too_soon)} on the list of {used.campaign} are still in "
            f"cool-down from {', '.join(names)}. Run `risklist plan --as-of {used.listed_on}` for "
            "a list without them, or give a later day with --on."
        )


def record_use(con: Connection, use: Use) -> None:
    used, run_id = use.used, use.draft.record.plan_run_id
    if not use.draft.in_use:
        values = {"campaign": used.campaign, "list_id": used.list_id, "used_on": used.listed_on}
        execute(con, sql.load("lists/insert_used_list"), run_id=run_id, **values)
    if use.is_new:
        row = {field.name: getattr(used, field.name) for field in fields(ListRecord)}
        event = row.pop("event")
        row |= {"event_name": event.name, "event_case": event.case}
        row |= {"goal": event.goal, "horizon_days": event.horizon_days}
        execute(con, sql.load("lists/insert_record"), fields=row)
        query, file = sql.load("lists/insert_withheld"), exactly(use.withheld)
        execute(con, query, run_id=run_id, list_id=used.list_id, file=file)


def _taken_off(used: UsedList) -> str:
    run_id, list_id = map(sql.literal, (used.plan_run_id, used.list_id))
    return f"(select entity_id from withheld where run_id = {run_id} and list_id = {list_id})"
