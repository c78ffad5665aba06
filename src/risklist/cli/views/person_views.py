"""What is held on one person, in words that can be read out to them."""

import json
from collections.abc import Iterator, Mapping

from risklist import wording
from risklist.cli.views.layout import heading, say, table
from risklist.tasks.db import Record
from risklist.tasks.lists.erasing import Erased
from risklist.tasks.lists.person_files import PersonFile
from risklist.wording import day_in_words, percent, proportion

OUTCOMES = {True: "had the event", False: "did not have the event"}
OUT_OF_REACH = (
    "risklist cannot reach your sources, the lists that you exported to files or tables, reports "
    "and Data Docs that were written, or copies and backups of the results file. Remove them there "
    "too. While a source has them, each `train` or `score` stores their id again."
)


def show_person(held: PersonFile, given: str, file: str) -> None:
    if not held.rows:
        erased = " They were erased, and are never listed." * held.was_erased
        say(f"{file} holds nothing on {given}.{erased}")
        return
    heading(f"What {file} holds on {given}")
    say(f"Their ids: {'; '.join(f'{name} {_all(ids)}' for name, ids in held.ids.items())}.")
    if held.was_erased:
        say("They were erased, and are never listed. A source has brought them back since.")
    for bar in held.bars:
        if bar["status"] == "refused":
            say("They have refused further contact, so they are not listed again.")
        else:
            say(f"Their details for {bar['name']} are wrong, so they are not given it again.")
    for listing in held.listings:
        heading(_title(listing))
        for sentence in _listing(listing, held.statuses):
            say(sentence)
    if not held.listings:
        say("They have never been on a list.")
    elif any(listing["reasons"] for listing in held.listings):
        say(wording.NOT_A_CAUSE)
    _risks(held)
    heading("Also held")
    if groups := [f"{g['column_name']} is {g['group_name'] or 'missing'}" for g in held.groups]:
        say(f"To check that lists are fair to each group: {_all(groups)}.")
    if runs := {row["run_id"] for row in held.samples}:
        labels = dict.fromkeys(
            OUTCOMES[row["is_case"]] + (f" after {row['day']}" if row["day"] else "")
            for row in held.samples
        )
        times = "once" if len(runs) == 1 else f"{len(runs)} times"
        say(f"Their history was learnt from {times}. In it, they {_all(list(labels))}.")
    say(f"Rows in each table: {_by_table(held.rows)}.")


def show_erased(erased: Erased, given: str, file: str) -> None:
    if erased.rows:
        say(f"Erased {_all(erased.ids)} from {file}, from its free space and from its staging.")
        say(f"Rows in each table: {_by_table(erased.rows)}.")
        say("Totals are as they were. A salted digest of each id keeps them off every later list.")
    else:
        say(f"{file} held no row on {given}.")
    if erased.mentions:
        say(f"Cells in other rows that named them, and no longer do: {erased.mentions:,}.")
    say(OUT_OF_REACH)


def _title(row: Record) -> str:
    what = f"List {row['list_id']}" if row["list_id"] else "A plan"
    return f"{what} of {row['campaign']} ({row['study']}), for {day_in_words(row['day'])}"


def _listing(row: Record, statuses: list[Record]) -> Iterator[str]:
    if not row["list_id"]:
        yield "This plan did not become a new list, so it led to no contact."
    elif row["is_withheld"]:
        yield "They were taken off before the list was handed over."
    elif row["cancelled_at"]:
        yield "The list was cancelled."
    if row["arm"] == "control":
        yield f"They were chosen for {row['intervention']}, but held back at random as a control."
    else:
        yield f"They were chosen for {row['intervention']}."
    aim = f" The list was made to {wording.event_of_list(row)}." if row["list_id"] else ""
    risk = wording.verbs(row["goal"]).risk
    yield f"Their {risk} was {proportion(row['risk'])}, and their place {row['rank']:,}.{aim}"
    if row["reasons"]:
        yield f"What raised their {risk} most: {'; '.join(row['reasons'])}."
    if carried := json.loads(row["carry"] or "{}"):
        cells = [f"{name} is {cell or 'missing'}" for name, cell in carried.items()]
        yield f"Copied onto the list: {_all(cells)}."
    keys = ("study", "list_id", "entity_id")
    if received := [s for s in statuses if all(s[key] == row[key] for key in keys)]:
        told = [s["status"] + (f" on {s['day']}" if s["day"] else "") for s in received]
        stands = f" The one that stands: {row['status']}." if row["status"] and told[1:] else ""
        yield f"Recorded by the team: {'; '.join(told)}.{stands}"
    if row["is_gone"]:
        yield "They were no longer at risk by the day of contact."
    elif row["is_case"] is not None:
        yield f"Afterwards they {OUTCOMES[row['is_case']]}."


def _risks(held: PersonFile) -> None:
    scored = {(row["run_id"], row["entity_id"]): row for row in held.risks}
    for row in held.outcomes:
        key = row["run_id"], row["entity_id"]
        scored[key] = row | scored.get(key, {})
    lines = [
        (
            row["study"],
            row["entity_id"],
            str(row["day"]),
            OUTCOMES[row["is_case"]] if "is_case" in row else "unknown",
            proportion(row.get("risk")),
            percent(row.get("stratum"), 6),
        )
        for row in scored.values()
    ]
    if lines:
        heading("The risks that they were given")
        table(("Study", "Id", "Day", "Outcome", "Risk", "Among the top"), lines, text_columns=4)


def _all(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _by_table(rows: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in rows.items())
