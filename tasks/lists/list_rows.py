"""The rows and columns that an export hands over."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from risklist import sql
from risklist.tasks.db import Connection, Record, aliased, fetch_value, parquet, write_parquet
from risklist.tasks.store.lists import UsedList

FIRST_COLUMNS = ("campaign", "rank", "entity_id", "risk", "intervention")


def write_contacts(
    con: Connection,
    plan: Record,
    lists: Mapping[str, UsedList | None],
    withheld: Sequence[Path],
    to: Path,
) -> None:
    """`lists` are by campaign. A preview has none, since it may never get an id."""
    selected = aliased(_columns(con, plan, list(lists)))
    write_parquet(
        con,
        sql.load("lists/contact_list", selected=selected, withheld=parquet(*withheld)),
        to,
        run_id=plan["run_id"],
        campaigns=list(lists),
        list_ids=[used and used.list_id for used in lists.values()],
        days=[used and used.listed_on for used in lists.values()],
    )


def _columns(con: Connection, plan: Record, campaigns: Sequence[str]) -> dict[str, str]:
    """SQL for each of an export's columns."""
    columns = {name: f"targets.{sql.name(name)}" for name in FIRST_COLUMNS}
    settings = json.loads(plan["settings"])

    def add(name: str, cell: str, prefix: str) -> None:
        while name.lower() in map(str.lower, columns):
            name = prefix + name
        columns[name] = cell

    carried = fetch_value(con, sql.load("lists/carried_names"), run_id=plan["run_id"])
    # An empty list has the same header as a full one.
    for name in carried or dict.fromkeys(settings["data"]["carry"]):
        add(name, f"targets.carry[{sql.literal(name)}]", "carry_")
    reasons = max(c.get("reasons", 0) for c in settings["campaigns"] if c["name"] in campaigns)
    for place in range(1, reasons + 1):
        add(f"reason_{place}", f"explained.texts[{place}]", "risklist_")
    for name in ("list_id", "listed_on"):
        add(name, f"uses.{name}", "risklist_")
    # A label of that name is added to the sheet when it comes back with outcomes.
    is_taken = (settings["data"]["label"] or "").lower() == "status"
    add("risklist_status" if is_taken else "status", "null::varchar", "risklist_")
    return columns
