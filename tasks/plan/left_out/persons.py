"""With data.person, what holds for one of a person's rows holds for them all."""

from collections.abc import Sequence
from pathlib import Path

from risklist import sql
from risklist.errors import RisklistError
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, exactly, write_parquet
from risklist.tasks.sources.names import fold


def require_same_person(study: Settings, then: str | None, what: str) -> None:
    if (person := study.data.person) and fold(person) != fold(then or ""):
        raise RisklistError(
            f"data.person was not {person} when the {what} made, so whose each row is was not "
            "recorded. Run `risklist score` and `risklist plan` again."
        )


def whole_persons(
    con: Connection, study: Settings, scores_run_id: str, files: Sequence[Path], to: Path
) -> list[Path]:
    """Widen files of ids to every row of the same people. `con` is on the results file."""
    if not study.data.person or not files:
        return list(files)
    # Without data.id, a row's number means nothing in another run.
    runs = {"study": study.name, "only_run_id": None if study.data.id else scores_run_id}
    write_parquet(con, sql.load("plan/same_persons"), to, files=[*map(exactly, files)], **runs)
    return [to]


def one_row_a_person(con: Connection, marked: Path, scores_run_id: str) -> Path:
    """Add each row's person, and the reason same_person to all but one of their rows."""
    file = marked.with_stem(f"{marked.stem}-by-person")
    query = sql.load("plan/one_row_a_person")
    write_parquet(con, query, file, file=exactly(marked), run_id=scores_run_id)
    return file
