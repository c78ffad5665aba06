"""Reads a source of call results as ids, statuses and days."""

from pathlib import Path

from risklist import sql
from risklist.errors import CheckError, SettingsError
from risklist.settings.contacts import STATUSES, ContactWords, bare, key_of
from risklist.settings.study import Settings
from risklist.tasks.db import (
    Connection,
    Workspace,
    connect,
    fetch_all,
    fetch_value,
    parquet,
    select_from,
    write_parquet,
)
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import Source, open_source
from risklist.tasks.sources.study_sources import find_contacts, id_column, status_column
from risklist.tasks.sources.types.columns import count_filled, read_columns
from risklist.tasks.sources.types.shapes import as_text
from risklist.tasks.store.results_file import reading

MOST_WORDS, SHOWN_WORDS = 1_000, 5


def copy_statuses(study: Settings, workspace: Workspace, text: str, to: Path) -> Source:
    """Write the rows that have a status: place, entity_id, status, day, list_id and listed_on."""
    location = find_contacts(study, text)
    source = open_source(workspace, location, id_name=id_column(study, location))
    with connect(source.workspace) as con:
        rows = select_from(
            source.relation,
            place=source.row_number,
            entity_id=source.entity_id,
            status=_status(con, source, study),
            day=_day(con, source, study),
            **list_columns(con, source),
            owner=_owner(source, study),
        )
        is_wanted = "status is not null and owner = $study"
        write_parquet(
            con, f"select * exclude (owner) from {rows} where {is_wanted}", to, study=study.name
        )
    source.require_unchanged()
    return source


def has_unrecorded_statuses(study: Settings, file: Path, scratch: Path) -> bool:
    """Whether a team has filled in this list file, and it has not all come back."""
    given = scratch / "filled-in.parquet"
    try:
        copy_statuses(study, Workspace.of(study, scratch), str(file.resolve()), given)
    except SettingsError:
        return False  # It is no list.
    except CheckError:
        return True  # It is filled in with words that could not be recorded.
    with reading(study, scratch) as con:
        query = sql.load("lists/contacts/unrecorded", given=parquet(given))
        return bool(fetch_value(con, query, study=study.name))


def _status(con: Connection, source: Source, study: Settings) -> str:
    name = status_column(study, source.location)
    cell = as_text(source.location, name)
    rows = select_from(source.relation, word=cell, owner=_owner(source, study))
    counted = (
        f"select word, count(*) as times from {rows} where word is not null and owner = $study"
    )
    query = f"{counted} group by word order by times desc, word limit {MOST_WORDS + 1}"
    found = [row["word"] for row in fetch_all(con, query, study=study.name)]
    if len(found) > MOST_WORDS:
        raise CheckError(
            f"{name} in {source.title} has over {MOST_WORDS:,} different values, so it holds no "
            "statuses. Name the column that does, as status under [contacts]."
        )
    meanings = {word: study.contacts.status_of(word) for word in found if bare(word)}
    if unknown := [word for word, status in meanings.items() if not status]:
        raise CheckError(unknown_statuses(unknown, f"{name} in {source.title}", study.contacts))
    cases = (f"when {sql.literal(word)} then '{status}'" for word, status in meanings.items())
    return f"case {cell} {' '.join(cases)} end" if meanings else "null::varchar"


def unknown_statuses(unknown: list[str], where: str, words: ContactWords) -> str:
    shown = ", ".join(repr(word[:40]) for word in unknown[:SHOWN_WORDS])
    more = f" and {len(unknown) - SHOWN_WORDS:,} more" * (len(unknown) > SHOWN_WORDS)
    what = "which is not a status" if len(unknown) == 1 else "which are not statuses"
    return (
        f"{where} has {shown}{more}, {what}. Nothing was recorded. A status is one of: "
        f"{', '.join(STATUSES)}. To use your own words, list each in the study under [contacts], "
        f"in the key that has its meaning: {', '.join(map(key_of, STATUSES))}. For example: "
        f"not_reached = {[*words.not_reached, unknown[0][:40]]!r}"
    )


def _day(con: Connection, source: Source, study: Settings) -> str:
    location, own = source.location, study.contacts.day
    name = location.find(own or "day")
    if own and not location.find("entity_id"):
        name = location.require(own, "contacts.day")
    # A column that the export carried says nothing of the call.
    is_carried = not own and "day" in map(fold, study.data.carry)
    if not name or is_carried or not count_filled(con, source, as_text(location, name)):
        return "null::date"
    return f"({read_columns(con, source, {name: 'date'})[name].reading})::date"


def list_columns(con: Connection, source: Source) -> dict[str, str]:
    """SQL for each row's list_id and listed_on, in statuses or in outcomes."""
    find, names = source.location.find, {"list_id": "null::varchar", "listed_on": "null::date"}
    list_id, day = (find(f"risklist_{name}") or find(name) for name in names)
    if list_id:
        cell = f"upper({source.as_typed(list_id)})"
        # A dialler may number its own lists in a column of that name.
        if fetch_value(
            con, rf"select true from {source.relation} where {cell} similar to 'L\d+' limit 1"
        ):
            names["list_id"] = cell
    if day and names["list_id"] != "null::varchar":
        # Here it is only a check, and a spreadsheet may have rewritten it in any order.
        iso = rf"regexp_extract({source.as_typed(day)}, '^\d{{4}}-\d\d-\d\d')"
        names["listed_on"] = f"try_cast({iso} as date)"
    elif day and count_filled(con, source, source.as_typed(day)):
        names["listed_on"] = f"({read_columns(con, source, {day: 'date'})[day].reading})::date"
    return names


def _owner(source: Source, study: Settings) -> str:
    """A table that `export --to` fills may hold the lists of several studies."""
    find, own = source.location.find, sql.literal(study.name)
    name = find("risklist_study") or ("study" not in map(fold, study.data.carry) and find("study"))
    is_export = name and find("entity_id") and find("campaign")
    return f"coalesce({source.as_typed(name)}, {own})" if name and is_export else own
