"""Erases one person from the results file: from its tables, its free space and its staging."""

import json
import logging
import re
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from risklist import sql
from risklist.errors import RisklistError
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, LockedError, Workspace, execute, fetch_all, fetch_value
from risklist.tasks.lists.digested_ids import digest_of
from risklist.tasks.lists.ledger import changing_lists
from risklist.tasks.lists.person_ids import ID_COLUMNS, Person, as_relation, find_person
from risklist.tasks.past.opening import open_past
from risklist.tasks.runs.lock import lock_file
from risklist.tasks.sources.identity.spellings import loosely
from risklist.tasks.sources.study_sources import copy_persons
from risklist.tasks.store.results_file import staging_folder
from risklist.tasks.store.rewriting import rewriting

log = logging.getLogger(__name__)

# Columns whose text may quote any cell of the data.
MESSAGES = {("runs", "error"), ("runs", "warnings"), ("checks", "message")}
# Columns that the file's own rows are found by.
KEYS = re.compile(r".*_id|study|campaign|intervention|id_column|person_column|salt|digest")


@dataclass(frozen=True)
class Erased:
    ids: list[str]
    rows: dict[str, int]  # By table.
    mentions: int  # Cells of other rows that quoted an id.


def erase_person(study: Settings, given: str, by: str | None = None) -> Erased:
    """Either completes, or leaves the results as they were."""
    with (
        changing_lists(study),
        _other_studies_kept_out(study),
        TemporaryDirectory(prefix="risklist-") as scratch,
    ):
        persons = _persons_in_sources(study, Path(scratch))
        with rewriting(study) as con:
            person = find_person(con, study, given, by, persons)
            ids = person.every_id
            _keep_digests(con, study, person)
            execute(con, sql.load("lists/person/keep_places", targets=person.rows("targets")))
            rows = {table: _remove(con, person, table) for table in person.tables}
            mentions = _blank_mentions(con, person, ids or [given.strip()])
            if not ids and not mentions and not person.was_erased:
                raise RisklistError(
                    f"{study.results_path.name} holds nothing on {given!r}, so nothing was erased. "
                    "Check the id."
                )
            _clear_staging(study, ids or [given.strip()])
    return Erased(ids, {table: count for table, count in rows.items() if count}, mentions)


@contextmanager
def _other_studies_kept_out(study: Settings) -> Iterator[None]:
    """A run that is under way holds the person's rows, and would publish them afterwards."""
    with ExitStack() as locks:
        for file in sorted(set(staging_folder(study).glob("**/run.lock")) - {lock_file(study)}):
            try:
                locks.enter_context(FileLock(file).acquire(study.wait_seconds))
            except Timeout:
                raise LockedError(
                    f"Another study of {study.results_path.name} is running, so nothing was "
                    "erased. Try again later, or raise wait_seconds."
                ) from None
        yield


def _persons_in_sources(study: Settings, scratch: Path) -> Path | None:
    """A person's rows that were learnt from, and never scored, are theirs only in the sources."""
    if not study.data.person:
        return None
    try:
        if not study.data.history:
            return open_past(study, scratch).persons()
        copy_persons(study, Workspace.of(study, scratch), file := scratch / "persons.parquet")
        return file
    except RisklistError as error:
        log.warning(
            "Rows of theirs that were learnt from but never scored cannot be found, as the "
            "sources cannot be read. Erase those by their own ids. %s",
            error,
        )
        return None


def _keep_digests(con: Connection, study: Settings, person: Person) -> None:
    salt = fetch_value(con, "select salt from erasures limit 1") or secrets.token_hex(16)
    columns = {"id_column": study.data.id, "person_column": study.data.person}
    for kind in ID_COLUMNS:
        for one in person.ids[kind]:
            is_loose = one not in person.contested
            query = f"select {digest_of(salt, is_loose)} from {loosely(as_relation([one]))}"
            row = {"study": study.name, "is_person": kind == "person_id", "is_loose": is_loose}
            row |= {"salt": salt, "digest": fetch_value(con, query)}
            execute(con, sql.load("store/insert_row", table_name="erasures"), fields=row | columns)


def _remove(con: Connection, person: Person, table: str) -> int:
    is_theirs = person.is_theirs(table)
    query = f"delete from {sql.name(table)} where {is_theirs}"
    if table == "samples":
        query = sql.load("lists/person/blank_samples", is_theirs=is_theirs)
    return int(fetch_value(con, query))


def _blank_mentions(con: Connection, person: Person, ids: Collection[str]) -> int:
    """In messages, in settings, in a model's categories and in what other people's rows carry.

    Outside messages, a short number is left alone: it is as likely someone's age as this id. So is
    text that was never anyone's id, which may be a column's name or a category given by mistake.
    """
    changed, blanks = 0, {one: f"(erased {secrets.token_hex(2)})" for one in ids}
    for column in person.columns:
        table, name = column["table_name"], column["column_name"]
        if KEYS.fullmatch(name):
            continue
        rows, cell = sql.name(table), f"{sql.name(name)}::varchar"
        if (table, name) in MESSAGES:
            quoted = f"(select unnest(regexp_extract_all({cell}, $quoted, 1)) as id from {rows})"
            alike = f"from {loosely(quoted)} semi join {loosely(as_relation(ids))} using (loose_id)"
            spelt = fetch_all(con, f"select distinct id {alike}", quoted=r"'([^']*)'")
            wanted = {row["id"]: "(erased)" for row in spelt} | blanks
        elif person.every_id or person.was_erased:
            wanted = {one: blank for one, blank in blanks.items() if is_distinctive(one)}
        else:
            continue
        for one, blank in wanted.items():
            found = {"pattern": mention(one), "blank": rf"\1{blank}\2"}
            replaced = f"regexp_replace({cell}, $pattern, $blank, 'g')"
            has_one = f"regexp_matches({cell}, $pattern)"
            query = f"update {rows} set {sql.name(name)} = {replaced} where {has_one}"
            changed += fetch_value(con, query, **found)
    return changed


def is_distinctive(one: str) -> bool:
    """Whether text that equals this id is hardly anything else."""
    return len(one) >= 8 or (len(one) >= 5 and bool(re.search(r"^0\d|\d.*[^\d.]|[^\d.].*\d", one)))


def mention(one: str) -> str:
    """A pattern for the id as a whole word of text or JSON. Its two groups surround it."""
    shown = (one, repr(one)[1:-1])
    forms = {json.dumps(text, ensure_ascii=way)[1:-1] for text in shown for way in (True, False)}
    either = "|".join(
        re.sub(r"([^\w\s\x80-\U0010ffff])", r"\\\1", form) for form in sorted({*shown, *forms})
    )
    if not is_distinctive(one):
        return f"(')(?:{either})(')"
    # A number that stands among others in JSON is no id.
    after = "" if one.isdigit() else r"|[\s,;)]|\.\s|\.$"
    return rf"""(^|['"\s(])(?:{either})($|['"\\]{after})"""


def _clear_staging(study: Settings, ids: Collection[str]) -> None:
    """Staged work is only kept to save time. A run's record is kept, without the ids."""
    staging = staging_folder(study)
    for folder in [*staging.iterdir(), *staging.glob("study-*/*")]:
        is_kept = folder.parent == staging and re.fullmatch(r"publish|study-.*", folder.name)
        if folder.is_dir() and not is_kept:
            (folder / "key.json").unlink(missing_ok=True)
            shutil.rmtree(folder)
    for file in staging.glob("study-*/run-*"):
        text = file.read_text(encoding="utf-8")
        for one in ids:
            text = re.sub(mention(one), r"\1(erased)\2", text)
        (whole := file.with_suffix(".new")).write_text(text, encoding="utf-8")
        whole.replace(file)
