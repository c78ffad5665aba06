"""Hands over the current plan's contact lists, and records that they are in use."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist import sql
from risklist.errors import RisklistError, SettingsError, suggest
from risklist.settings.study import Campaign, Settings
from risklist.tasks.db import (
    Connection,
    Record,
    Workspace,
    aliased,
    connect,
    define_view,
    exactly,
    execute,
    fetch_value,
    parquet,
    write_parquet,
)
from risklist.tasks.plan.handover.list_files import check_list_file, write_list
from risklist.tasks.plan.left_out.cooldown import cooling_lists, write_members
from risklist.tasks.plan.left_out.opt_outs import (
    NO_ONE,
    copy_exclusion_lists,
    find_respellings,
    match_exclusion_lists,
    respellings,
)
from risklist.tasks.plan.left_out.persons import require_same_person, whole_persons
from risklist.tasks.runs.lock import study_lock
from risklist.tasks.store.access import put_in_place
from risklist.tasks.store.lists import Use, UsedList, fetch_lists, name_lists, record_uses
from risklist.tasks.store.results_file import latest, reading, writing

log = logging.getLogger(__name__)

FIRST_COLUMNS = ("campaign", "rank", "entity_id", "risk", "intervention")


@dataclass(frozen=True)
class Export:
    plan_run_id: str
    uses: tuple[Use, ...]
    people: int
    contacts: Path  # The rows to hand over, in order, as Parquet. Gone once they are.


def export_list(
    study: Settings, file: Path, *, campaign: str | None, record: bool, on: date | None
) -> Export:
    check_list_file(study, file)
    # Written aside, so that a list is never handed over half-made or without its use on record.
    with TemporaryDirectory(dir=file.parent, prefix=".risklist-") as folder:
        scratch, partial = Path(folder), Path(folder) / f"list{file.suffix}"
        with (
            handing_over(study, scratch, campaign=campaign, record=record, on=on) as export,
            connect(Workspace.of(study, scratch).without_database()) as con,
        ):
            write_list(con, f"from {parquet(export.contacts)}", partial, export.people)
        put_in_place(partial, file)
    return export


@contextmanager
def handing_over(
    study: Settings, scratch: Path, *, campaign: str | None, record: bool, on: date | None
) -> Iterator[Export]:
    """Offer the rows to hand over, and record the lists' use if the block ends well."""
    with reading(study):
        pass  # With no results, this refuses before a lock file would be made.
    with study_lock(study) if record else nullcontext():
        with reading(study, scratch) as con:
            plan = _current_plan(con, study)
        then = json.loads(plan["settings"])["data"].get("person")
        require_same_person(study, then, "plan was")
        planned = _campaigns_of(plan, study, campaign)
        names = {text for chosen in planned.values() for text in chosen.exclude}
        excluded = copy_exclusion_lists(study, Workspace.of(study, scratch), sorted(names))
        withheld: dict[str, Path] = {}
        with reading(study, scratch) as con:
            for warning in match_exclusion_lists(con, excluded, plan["scores_run_id"]):
                log.warning("%s", warning)
            day = on or plan["as_of"] or date.today()
            found = name_lists(con, study.name, plan["run_id"], day, campaign)
            uses = tuple(replace(use, listed_on=on or use.listed_on) for use in found)
            for use in uses:
                files = [excluded[text] for text in planned[use.campaign].exclude]
                withheld[use.campaign] = _withhold(con, study, plan, use, files, scratch)
                if record:
                    _check_cooldown(con, study, plan, planned[use.campaign], use, scratch)
            define_view(con, "withheld", parquet(*withheld.values()))
            export = _gather(con, plan, uses, scratch, record)
        yield export
        if record:
            with writing(study) as con:
                record_uses(con, plan["run_id"], uses)
                for use in uses:
                    if use.is_new:
                        query = sql.load("store/insert_staged", table_name="withheld")
                        file = exactly(withheld[use.campaign])
                        execute(con, query, run_id=plan["run_id"], file=file)
                    elif on:
                        moved = {"study": study.name, "list_id": use.list_id, "used_on": on}
                        execute(con, sql.load("store/move_list"), **moved)


def _current_plan(con: Connection, study: Settings) -> Record:
    for run in latest(con, study, "runs"):
        if run["flow"] == "plan":
            return run
    raise RisklistError(f"The study {study.name} has no plan yet. Run `risklist plan` first.")


def _campaigns_of(plan: Record, study: Settings, name: str | None) -> dict[str, Campaign]:
    """As they were planned, with any exclusion list that the study has gained since."""
    today = {campaign.name: campaign.exclude for campaign in study.campaigns}
    planned = {}
    for stored in json.loads(plan["settings"])["campaigns"]:
        exclude = dict.fromkeys([*stored["exclude"], *today.get(stored["name"], ())])
        planned[stored["name"]] = Campaign.model_validate(stored | {"exclude": tuple(exclude)})
    if name and name not in planned:
        raise SettingsError(f"The plan has no campaign {name!r}. {suggest(name, planned)}")
    return {name: planned[name]} if name else planned


def _withhold(
    con: Connection, study: Settings, plan: Record, use: Use, excluded: list[Path], scratch: Path
) -> Path:
    """Write who has opted out since the plan. Both arms lose them, so that they stay alike."""
    file = scratch / f"withheld-{use.list_id}.parquet"
    excluded = whole_persons(con, study, plan["scores_run_id"], excluded, scratch / "excluded")
    define_view(con, "excluded", parquet(*excluded) if excluded else NO_ONE, entity_id="entity_id")
    values = {"run_id": plan["run_id"], "campaign": use.campaign}
    known = {"study": study.name, "list_id": use.list_id}
    write_parquet(con, sql.load("plan/withheld"), file, **values, **known)
    if people := fetch_value(con, f"select count(*) from {parquet(file)}"):
        log.warning(
            "%s of the people planned for %s came onto an exclusion list after the plan, and are "
            "left out.%s",
            f"{people:,}",
            use.campaign,
            "" if use.is_recorded else " `risklist plan` fills their places.",
        )
    return file


def _check_cooldown(
    con: Connection, study: Settings, plan: Record, campaign: Campaign, use: Use, scratch: Path
) -> None:
    """A plan counts cool-downs to its day, and contact on another one can break them."""
    used, day, scores = fetch_lists(con, study.name), use.listed_on, plan["scores_run_id"]
    # The lists of one plan share people only where the study allows it.
    of_plan = {row["list_id"] for row in latest(con, study, "used_lists")} | {use.list_id}
    others = [other for other in used if other.list_id not in of_plan]
    cooling = cooling_lists(others, campaign, day=day, scores_run_id=scores)
    same_round = [
        other
        for other in others
        if other.campaign == campaign.name and other.is_of_round(scores_run_id=scores, day=day)
    ]

    respelt = find_respellings(con, study, scores, scratch) if cooling or same_round else ()

    def also_on(lists: Sequence[UsedList], *arms: str) -> int:
        members = write_members(con, study.name, lists, respellings(respelt), scratch / "members")
        file = exactly(whole_persons(con, study, scores, [members], scratch / "persons")[0])
        values = {"run_id": plan["run_id"], "campaign": campaign.name, "arms": list(arms)}
        return int(fetch_value(con, sql.load("plan/too_soon"), file=file, **values))

    if cooling and (too_soon := also_on(cooling, "contact", "control")):
        raise RisklistError(
            f"On {day}, {too_soon:,} people on the list of {campaign.name} are still in "
            f"cool-down. Run `risklist plan --as-of {day}`, or give a later day with --on."
        )
    if same_round and (again := also_on(same_round, "contact")):
        log.warning(
            "%s people on this list of %s are also on %s, for the same day. Work only one of the "
            "lists, or they are contacted twice.",
            f"{again:,}",
            campaign.name,
            " and ".join(other.list_id for other in same_round),
        )


def _gather(
    con: Connection, plan: Record, uses: tuple[Use, ...], scratch: Path, record: bool
) -> Export:
    """A preview of a list that is not in use has no id, since it may never get one."""
    shown = [use if record or not use.is_new else None for use in uses]
    file = scratch / "contacts.parquet"
    write_parquet(
        con,
        sql.load("store/contact_list", selected=aliased(_columns(con, plan, uses))),
        file,
        run_id=plan["run_id"],
        campaigns=[use.campaign for use in uses],
        list_ids=[use and use.list_id for use in shown],
        days=[use and use.listed_on for use in shown],
    )
    people = fetch_value(con, f"select count(*) from {parquet(file)}")
    return Export(plan["run_id"], uses, people, file)


def _columns(con: Connection, plan: Record, uses: Sequence[Use]) -> dict[str, str]:
    """SQL for each of an export's columns. Those of earlier releases keep their places."""
    columns = {name: f"targets.{sql.name(name)}" for name in FIRST_COLUMNS}

    def add(name: str, cell: str, prefix: str) -> None:
        while name.lower() in map(str.lower, columns):
            name = prefix + name
        columns[name] = cell

    carried = fetch_value(con, sql.load("store/carried_names"), run_id=plan["run_id"])
    # An empty list has the same header as a full one.
    for name in carried or dict.fromkeys(json.loads(plan["settings"])["data"]["carry"]):
        add(name, f"targets.carry[{sql.literal(name)}]", "carry_")
    names, stored = {use.campaign for use in uses}, json.loads(plan["settings"])["campaigns"]
    for place in range(1, max(c.get("reasons", 0) for c in stored if c["name"] in names) + 1):
        add(f"reason_{place}", f"explained.texts[{place}]", "risklist_")
    for name in ("list_id", "listed_on"):
        add(name, f"uses.{name}", "risklist_")
    return columns
