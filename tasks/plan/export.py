"""Writes the contact list, and records that it is in use."""

import csv
import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from risklist import limits, sql
from risklist.errors import RisklistError, SettingsError, suggest
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, Record, aliased, exactly, fetch_value, write_parquet
from risklist.tasks.plan.cooldown import cooling_lists, lists_near, write_members
from risklist.tasks.store.lists import UsedList, used_lists
from risklist.tasks.store.results_file import latest, reading, writing

log = logging.getLogger(__name__)

FORMATS = (".csv", ".xlsx", ".parquet")
OWN_COLUMNS = ("campaign", "rank", "entity_id", "risk", "intervention")
# Where a formula would start: in the cell or, as a spreadsheet that splits lines at semicolons
# reads it, after one. A signed number is none, so a phone number such as +4712345678 stays usable.
FORMULA = re.compile(
    r"\A(?=[\t\r])|(?:\A|(?<=;))(?=\s*(?:[=@\uff1d\uff20\uff0b\uff0d]|[+-](?!\d+(\.\d+)?\Z)))"
)


def export_list(
    study: Settings, file: Path, *, campaign: str | None, record: bool, on: date | None
) -> tuple[Record, int]:
    """Return the plan's run, and how many people were written."""
    if file.suffix.lower() not in FORMATS:
        raise SettingsError(
            f"{file.name} has an unknown extension. Use one of {', '.join(FORMATS)}."
        )
    refuse_overwriting_input(study, file)
    earlier = used_lists(study)
    # Written aside, so that a list is never handed over half-made or without its use on record.
    with TemporaryDirectory(dir=file.parent, prefix=".risklist-") as folder:
        partial = Path(folder) / file.name
        with reading(study, Path(folder)) as con:
            plan = next((run for run in latest(con, study, "runs") if run["flow"] == "plan"), None)
            if plan is None:
                raise RisklistError(
                    f"The study {study.name} has no plan yet. Run `risklist plan` first."
                )
            sizes = {row["campaign"]: row["contacted"] for row in latest(con, study, "campaigns")}
            if campaign and campaign not in sizes:
                raise SettingsError(
                    f"The plan has no campaign {campaign!r}. {suggest(campaign, sizes)}"
                )
            people = sizes[campaign] if campaign else sum(sizes.values())
            day = on or plan["as_of"] or date.today()
            if record:
                dated = {} if on else _days_of_use(con, study)
                for planned in json.loads(plan["settings"])["campaigns"]:
                    if planned["cooldown_days"] and campaign in (None, planned["name"]):
                        listed_on = dated.get(planned["name"], day)
                        _check_cooldown(con, plan, planned, earlier, listed_on, Path(folder))
            _write(con, partial, people, plan, campaign)
        if record:
            used = {"run_id": plan["run_id"], "campaign": campaign, "used_on": day}
            with writing(study) as con:
                con.execute(sql.load("store/insert_used_lists"), used)
                if on:
                    con.execute(sql.load("plan/move_use"), used)
        partial.replace(file)
    return plan, people


def _days_of_use(con: Connection, study: Settings) -> dict[str, date]:
    return {row["campaign"]: row["used_on"] for row in latest(con, study, "used_lists")}


def _check_cooldown(
    con: Connection,
    plan: Record,
    campaign: Record,
    used: Sequence[UsedList],
    day: date,
    scratch: Path,
) -> None:
    """A plan counts cool-downs to its day, and contact on another one can break them."""
    name, days = campaign["name"], campaign["cooldown_days"]

    def also_on(lists: list[UsedList], *arms: str) -> int:
        file = exactly(write_members(con, lists, scratch / "members"))
        values = {"run_id": plan["run_id"], "campaign": name, "arms": list(arms)}
        return int(fetch_value(con, sql.load("plan/too_soon"), file=file, **values))

    cooling = cooling_lists(used, day=day, days=days, scores_run_id=plan["scores_run_id"])
    if too_soon := also_on(cooling, "contact", "control"):
        raise RisklistError(
            f"On {day}, {too_soon:,} people on the list of {name} are still in "
            f"cool-down. Run `risklist plan --as-of {day}`, or give a later day with --on."
        )
    near = [other for other in lists_near(used, day=day, days=days) if other not in cooling]
    if again := also_on(
        [other for other in near if other.plan_run_id != plan["run_id"]], "contact"
    ):
        log.warning(
            "%s people on the list of %s are on another used list from the same scores. If that "
            "one was worked, they will be contacted twice. For a new round, run `risklist score`.",
            f"{again:,}",
            name,
        )


def refuse_overwriting_input(study: Settings, file: Path) -> None:
    data = study.data
    named = [study.results, study.database, data.history, data.population, data.outcomes]
    named += [text for campaign in study.campaigns for text in campaign.exclude]
    if any(
        text and len(text) < 255 and study.locate(text).resolve() == file.resolve()
        for text in named
    ):
        raise SettingsError(f"{file.name} is one of the study's own files. Write to another.")
    if file.is_dir():
        raise SettingsError(f"{file} is a folder. Name a file.")
    if not file.parent.is_dir():
        raise SettingsError(f"The folder {file.parent} does not exist.")


def _write(con: Connection, file: Path, people: int, plan: Record, campaign: str | None) -> None:
    values = {"run_id": plan["run_id"], "campaign": campaign}
    carried = fetch_value(con, sql.load("store/carried_names"), run_id=plan["run_id"])
    columns = {name: f"targets.{sql.name(name)}" for name in OWN_COLUMNS}
    # An empty list has the same header as a full one.
    for name in carried or dict.fromkeys(json.loads(plan["settings"])["data"]["carry"]):
        header = name
        while header.lower() in map(str.lower, columns):
            header = f"carry_{header}"
        columns[header] = f"targets.carry[{sql.literal(name)}]"
    query = sql.load("store/contact_list", selected=aliased(columns))
    if file.suffix.lower() == ".parquet":
        write_parquet(con, query, file, **values)
    elif file.suffix.lower() == ".csv":
        # The byte-order mark is left out: it breaks more programs than it helps.
        with file.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text).writerows(map(defused, _lines(con, query, columns, values)))
    elif people > limits.SPREADSHEET_ROWS:
        raise SettingsError(
            f"The list has {people:,} people; a sheet holds {limits.SPREADSHEET_ROWS:,}. Use .csv."
        )
    else:
        _write_workbook(file, _lines(con, query, columns, values))


def _lines(
    con: Connection, query: str, header: Iterable[str], values: Record
) -> Iterator[Iterable[Any]]:
    yield header
    result = con.execute(query, values)
    while chunk := result.fetchmany(10_000):
        yield from chunk


def defused(line: Iterable[Any]) -> list[Any]:
    """An apostrophe in front keeps a spreadsheet from running a CSV cell as a formula."""
    return [FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in line]


def _write_workbook(file: Path, lines: Iterable[Iterable[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet("contacts")
    sheet.freeze_panes = "A2"

    def as_cell(content: Any) -> Any:
        if not isinstance(content, str):
            return content
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", content))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for line in lines:
        sheet.append([as_cell(content) for content in line])
    book.save(file)
