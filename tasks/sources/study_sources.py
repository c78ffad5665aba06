"""A study's exclusion lists, quotas, contacts and outcomes. `find_…` reads no rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from risklist import sql
from risklist.errors import SettingsError
from risklist.settings.study import Settings
from risklist.tasks.db import Workspace, aliased, connect, write_parquet
from risklist.tasks.sources.locations import Location, locate
from risklist.tasks.sources.source import Source, open_source

OF_AN_EXPORT = ("entity_id", "campaign", "intervention")


def find_ids(study: Settings, text: str) -> Location:
    wanted = [study.data.id or "entity_id", "entity_id", *filter(None, [study.data.person])]
    return locate(Workspace.of(study), text, study.read.options("exclude"), wanted)


def find_quotas(study: Settings, text: str) -> Location:
    location = locate(Workspace.of(study), text, study.read.options("exclude"), ["group"])
    if not location.find("group") or not (location.find("most") or location.find("least")):
        raise SettingsError(
            f"{location.title} is no table of quotas: quotas need group, and most, least or both. "
            f"Its columns are: {', '.join(list(location.types)[:10])}."
        )
    return location


def find_outcomes(study: Settings, text: str | None) -> Location:
    if not (text := text or study.data.outcomes):
        raise SettingsError("Name the outcomes: a table or file, in --outcomes or data.outcomes.")
    wanted = [study.data.id or "entity_id", study.label]
    location = locate(Workspace.of(study), text, study.read.options("outcomes"), wanted)
    id_column(study, location)
    return location


def find_contacts(study: Settings, text: str) -> Location:
    wanted = [study.data.id or "entity_id", "entity_id", study.contacts.status or "status"]
    location = _as_exported(study, text) or locate(
        Workspace.of(study), text, study.read.options("contacts"), wanted
    )
    id_column(study, location)
    status_column(study, location)
    return location


def _as_exported(study: Settings, text: str) -> Location | None:
    """A list that comes back is not laid out as the study's own files are."""
    read = study.read.model_copy(update=dict.fromkeys(("sheet", "skip", "delimiter")))
    try:
        location = locate(Workspace.of(study), text, read.options("contacts"), OF_AN_EXPORT)
    except SettingsError:
        return None
    return location if all(map(location.find, OF_AN_EXPORT)) else None


def status_column(study: Settings, location: Location) -> str:
    """The study's own, or else that of an exported list."""
    own, find = study.contacts.status, location.find
    ours = find("risklist_status") or find("status")
    if own and (find(own) or not (ours and find("entity_id"))):
        return location.require(own, "contacts.status")
    if not ours:
        raise SettingsError(
            f"{location.title} has no column status. If it has another name, set status under "
            f"[contacts]. Its columns are: {', '.join(list(location.types)[:12])}."
        )
    return ours


def id_column(study: Settings, location: Location) -> str:
    return _find_id(study, location) or location.require(study.data.id or "entity_id", "The id")


def _find_id(study: Settings, location: Location) -> str | None:
    """The study's id, or entity_id as an exported list has it."""
    ours = location.find("entity_id")
    # A table that lists are appended to often has an id of its own.
    if all(map(location.find, OF_AN_EXPORT)):
        return ours
    return location.find(study.data.id or "entity_id") or ours


def copy_id_list(study: Settings, workspace: Workspace, text: str, to: Path) -> None:
    """Write an exclusion list to Parquet, as entity_id and, if it names persons, person_id."""
    location = find_ids(study, text)
    if study.data.person and (person := location.find(study.data.person)):
        named = _find_id(study, location)
        source = open_source(workspace, location, id_name=named)
        ids = {"entity_id": source.entity_id if named else "null::varchar"}
        ids["person_id"] = source.as_id(person, "data.person")
        with connect(source.workspace) as con:
            return write_parquet(con, f"select {aliased(ids)} from {source.relation}", to)
    is_bare = len(location.types) == 1
    name = next(iter(location.types)) if is_bare else id_column(study, location)
    source = open_source(workspace, location, id_name=name)
    query = f"select {source.entity_id} as entity_id from {source.relation}"
    if is_bare and location.kind == "text":
        # A bare list may have no header, or one sorted among its ids. A real one matches no id.
        passed = [cell for layout in location.layouts for cell in (*layout.above, *layout.names)]
        query += f" union all select unnest({sql.literal(passed)})"
    with connect(source.workspace) as con:
        write_parquet(con, query, to)


def copy_persons(study: Settings, workspace: Workspace, to: Path) -> None:
    """Write whose each row of history is, as entity_id and person_id."""
    names = [str(study.data.id), str(study.data.person)]
    location = locate(workspace, str(study.data.history), study.read.options("history"), names)
    source = open_source(workspace, location, id_name=location.require(names[0], "data.id"))
    ids = {"entity_id": source.entity_id, "person_id": source.as_id(names[1], "data.person")}
    with connect(source.workspace) as con:
        write_parquet(con, f"select {aliased(ids)} from {source.relation}", to)


def open_outcomes(study: Settings, workspace: Workspace, text: str | None) -> Source:
    location = find_outcomes(study, text)
    return open_source(workspace, location, id_name=id_column(study, location))


def require_columns(location: Location, named: Mapping[str, Sequence[str | None]]) -> None:
    """Refuse, all at once, the columns that each setting names and the source lacks."""
    mistakes = []
    for setting, names in named.items():
        for name in filter(None, names):
            try:
                location.require(name, setting)
            except SettingsError as error:
                mistakes.append(str(error))
    if mistakes:
        raise SettingsError("\n".join(mistakes))
