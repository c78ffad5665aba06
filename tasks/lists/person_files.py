"""All that the results file holds on one person."""

from dataclasses import dataclass

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.db import Record, fetch_all, fetch_value
from risklist.tasks.lists.person_ids import find_person
from risklist.tasks.lists.screening import bars
from risklist.tasks.store.results_file import reading


@dataclass(frozen=True, kw_only=True)
class PersonFile:
    ids: dict[str, list[str]]  # By the name of their column.
    was_erased: bool
    rows: dict[str, int]  # How many each table has of them, if it has any.
    risks: list[Record]
    listings: list[Record]
    statuses: list[Record]
    bars: list[Record]  # The refusals and wrong details that still hold.
    outcomes: list[Record]
    groups: list[Record]
    samples: list[Record]


def read_person(study: Settings, given: str, by: str | None = None) -> PersonFile:
    with reading(study) as con:
        person = find_person(con, study, given, by)
        rows = {table: person.rows(table) for table in person.tables}
        counts = {t: fetch_value(con, f"select count(*) from {own}") for t, own in rows.items()}
        statuses = f"(from latest_contacts where {person.is_theirs('contacts')})"
        barred = f"from {bars()} semi join {statuses} using (study, list_id, entity_id)"
        names = {"entity_id": study.data.id, "person_id": study.data.person}

        def described(query: str) -> list[Record]:
            return fetch_all(con, sql.load(f"lists/person/{query}", **rows))

        def distinct(columns: str, relation: str) -> list[Record]:
            return fetch_all(con, f"select distinct {columns} from {relation} order by all")

        return PersonFile(
            ids={names.get(kind) or kind: sorted(ids) for kind, ids in person.ids.items() if ids},
            was_erased=person.was_erased,
            rows={table: count for table, count in counts.items() if count},
            risks=described("risks"),
            listings=described("listings"),
            statuses=distinct("study, list_id, entity_id, received_at, day, status", statuses),
            bars=distinct(
                "status, if(status = 'refused', '', intervention) as name", f"({barred})"
            ),
            outcomes=described("outcomes"),
            groups=distinct("column_name, group_name", rows["scored_groups"]),
            samples=distinct("observed_at::date as day, is_case, run_id", rows["samples"]),
        )
