"""Hands a plan's lists over to a table in DuckDB, SQLite or PostgreSQL."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist import sql
from risklist.errors import SettingsError
from risklist.settings.databases import SQLITE, locate_database
from risklist.settings.python_values import SOURCE_KEYS
from risklist.settings.study import Settings
from risklist.tasks.db import Workspace, column_types, connect, parquet, write_parquet
from risklist.tasks.lists.export import Export, Order, handing_over
from risklist.tasks.sources.databases.appending import append_lists
from risklist.tasks.sources.databases.catalogue import Entry, list_tables
from risklist.tasks.sources.databases.drivers import engine_of, fetch_rows, transaction
from risklist.tasks.sources.files.parts import FILE_NAME
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.user_sql import QUERY
from risklist.tasks.store.results_file import reading, staging_folder

log = logging.getLogger(__name__)

# Every URL of one PostgreSQL database gives the same answer.
IDENTITY = "select current_database()::text as name, pg_postmaster_start_time() as started_at"


def export_to_table(study: Settings, database: str, table: str, order: Order) -> tuple[Export, int]:
    """Also return how many rows were added. A path in `database` is from the current folder."""
    file, url = locate_database(database, Path.cwd())
    with reading(study):
        pass  # With no results, this refuses before anything is made.
    staging_folder(study).mkdir(exist_ok=True)
    with TemporaryDirectory(dir=staging_folder(study), prefix="export-") as folder:
        workspace, rows = Workspace.of(study, Path(folder)), Path(folder) / "rows.parquet"
        target = replace(workspace, database=file, database_url=url)
        _check_target(study, workspace, target, table)
        with handing_over(study, order) as export:
            with connect(workspace.without_database()) as con:
                names, owner = list(column_types(con, f"from {parquet(export.contacts)}")), "study"
                while owner in map(fold, names):
                    owner = f"risklist_{owner}"
                query = f"select *, $study as {sql.name(owner)} from {parquet(export.contacts)}"
                write_parquet(con, query, rows, study=study.name)
            # An export ends with list_id, listed_on and status, under those names if they are free.
            done = append_lists(
                target, table, rows, study_column=owner, list_column=names[-3], blank=names[-1:]
            )
    if done.extra:
        log.warning(
            "%s still holds %s people who have opted out, or have wrong details, since they were "
            "added. Remove them there.",
            table,
            f"{done.extra:,}",
        )
    return export, done.added


def _check_target(study: Settings, workspace: Workspace, target: Workspace, table: str) -> None:
    *schemas, name = fold(table).replace('"', "").split(".")
    if not name:
        raise SettingsError("--table needs a name, such as contacts or crm.contacts.")
    if target.database and FILE_NAME.search(target.database.name):
        raise SettingsError(f"--to names a database. To write {target.database.name}, use -o.")
    is_own = _is_same_database(workspace, target)
    if target.database == study.results_path and (not is_own or "risklist" in schemas):
        raise SettingsError(
            "risklist keeps its workspace results there. Name another database or table."
        )
    if is_own and is_read(name, _texts_read(study), list_tables(workspace)):
        raise SettingsError(
            f"The study reads {table}, so a list cannot be added to it. Name another table. To "
            "keep listed people off later lists, set cooldown_days."
        )


def _is_same_database(workspace: Workspace, target: Workspace) -> bool:
    urls = [url for url in (workspace.database_url, target.database_url) if url]
    if [engine_of(url) for url in urls] == ["postgresql"] * 2:
        found = []
        for url in urls:
            with transaction(url, wait_seconds=workspace.wait_seconds) as cursor:
                found.append(fetch_rows(cursor, IDENTITY))
        return found[0] == found[1]
    files = [workspace.database, target.database, *(Path(url.removeprefix(SQLITE)) for url in urls)]
    existing = [file for file in files if file and file.exists()]
    return len(existing) == 2 and existing[0].samefile(existing[1])


def _texts_read(study: Settings) -> list[str]:
    """Every source and condition in the study."""

    def walk(setting: object, key: str = "") -> Iterable[str]:
        if isinstance(setting, dict):
            return [text for name, part in setting.items() for text in walk(part, name)]
        if isinstance(setting, list | tuple):
            return [text for part in setting for text in walk(part, key)]
        if not isinstance(setting, str) or key not in {*SOURCE_KEYS, "eligible", "where"}:
            return []
        is_file = key in SOURCE_KEYS and not QUERY.match(setting) and FILE_NAME.search(setting)
        return [] if is_file else [setting]

    return list(walk(study.model_dump()))


def is_read(name: str, texts: list[str], tables: Iterable[Entry]) -> bool:
    """Whether the texts mention a table, themselves or through views. A namesake counts too."""

    def is_mentioned(word: str) -> bool:
        return any(re.search(rf"(?<!\w){re.escape(fold(word))}(?!\w)", fold(t)) for t in texts)

    views = {table: table.definition for table in tables if table.definition}
    while reached := [view for view in views if is_mentioned(view.path[-1])]:
        texts = [*texts, *(views.pop(view) for view in reached)]
    return is_mentioned(name)
