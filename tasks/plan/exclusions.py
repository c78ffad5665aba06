"""Works out who may be on a campaign's list, before any cut is made."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist import sql
from risklist.errors import SettingsError, suggest
from risklist.models.data.features import Kind
from risklist.settings.study import Campaign
from risklist.tasks.db import (
    Connection,
    QueryError,
    aliased,
    column_types,
    connect,
    headline,
    is_one_select,
    parquet,
    rows,
    value,
    write_parquet,
)
from risklist.tasks.runs.run import Run, digest
from risklist.tasks.score.population import population_id
from risklist.tasks.sources.files.text import fold
from risklist.tasks.sources.ids import entity_id
from risklist.tasks.sources.study_sources import find_ids, id_column
from risklist.tasks.sources.tables import Source, open_source
from risklist.tasks.sources.types.cells import as_text
from risklist.tasks.sources.types.columns import read_columns


@dataclass(frozen=True)
class Screens:
    """Files of ids."""

    eligible: Path | None
    excluded: dict[str, Path]
    fingerprint: str


def gather_screens(run: Run, campaign: Campaign, population: Source | None) -> Screens:
    eligible = _eligible(run, campaign, population) if campaign.eligible and population else None
    excluded = {text: _excluded(run, text) for text in campaign.exclude}
    with connect(run.workspace.without_database()) as con:
        files = filter(None, [eligible, *excluded.values()])
        contents = [
            value(con, sql.load("sources/digest", hashed="entity_id", source=parquet(f)))
            for f in files
        ]
    return Screens(eligible, excluded, digest(contents))


def _eligible(run: Run, campaign: Campaign, population: Source) -> Path:
    condition, origin = str(campaign.eligible), population.origin
    named = [
        n
        for n in origin.types
        if re.search(rf"(?<!\w){re.escape(fold(sql.name(n)[1:-1]))}(?!\w)", fold(condition))
    ]
    readings = {name: sql.name(name) for name in named}
    if origin.kind == "text":
        codes = {
            origin.find(name) for name in (run.study.data.id, *run.study.data.categorical) if name
        }
        kinds: dict[str, Kind | None] = {
            name: "category" if name in codes else None for name in named
        }
        with connect(population.workspace) as con:
            for name, column in read_columns(con, population, kinds).items():
                filled = value(
                    con, f"select count({as_text(origin, name)}) from {population.relation}"
                )
                # An empty column has no type of its own, and compares with anything.
                readings[name] = column.reading if filled else "null"
    selected = aliased(readings or {"risklist_none": "null"})
    slots = {
        "entity_id": population_id(run, population),
        "selected": selected,
        "source": population.relation,
    }
    file = run.scratch / f"eligible-{digest(campaign.name)}.parquet"
    problem = f"The eligible condition of {campaign.name}"
    # The database is attached, so that a condition can look into other tables.
    with connect(run.workspace) as con:
        try:
            alone = f"select (\n{condition}\n)"
            if not is_one_select(con, alone) or not is_one_select(
                con, f"select 1 where\n{condition}\n"
            ):
                raise SettingsError(f"{problem} must be one SQL condition.")
            query = sql.load("plan/eligible", is_eligible=condition, **slots)
            column_types(con, query)
            write_parquet(con, query, file)
        except QueryError as error:
            if not re.match("Parser|Binder|Catalog|Conversion", str(error)):
                raise
            cause = headline(error).partition(" Candidate")[0]
            if unknown := re.search(r'column "(.+?)" (?:was )?not found', cause):
                hint = suggest(unknown[1], origin.types)
                cause = f"{origin.title} has no column {unknown[1]!r}. {hint}"
            raise SettingsError(f"{problem} cannot be used: {cause}") from None
    population.require_unchanged()
    return file


def _excluded(run: Run, text: str) -> Path:
    origin = find_ids(run.study, text)
    source, file = (
        open_source(run.workspace, origin),
        run.scratch / f"excluded-{digest(text)}.parquet",
    )
    is_bare = len(origin.types) == 1
    name = next(iter(origin.types)) if is_bare else id_column(run.study, origin)
    query = sql.load("plan/ids", entity_id=entity_id(source, name), source=source.relation)
    if is_bare and origin.kind == "text":
        # A bare list may have no header. If it has one, that matches no id and does no harm.
        query += f"union all select {sql.literal(name)}"
    with connect(source.workspace) as con:
        write_parquet(con, query, file)
    return file


def screen(
    con: Connection,
    run: Run,
    campaign: Campaign,
    screens: Screens,
    earlier: list[Path],
    scores_run_id: str,
    as_of: date,
) -> Path:
    """Write every scored entity with the reason to leave it out. `con` is on the results file."""
    for text, file in screens.excluded.items():
        if not value(con, sql.load("plan/matches", is_listed=_among(file)), run_id=scores_run_id):
            run.warn(
                f"The exclusion list {text} matches no scored id. Check its leading zeros and "
                "its column."
            )
    cooling = []
    if campaign.cooldown_days:
        cooling = [run.scratch / "cooling.parquet"]
        values = {"study": run.study.name, "scores_run_id": scores_run_id, "as_of": as_of}
        write_parquet(
            con, sql.load("plan/cooling"), cooling[0], days=campaign.cooldown_days, **values
        )
        _warn_of_idle_cooldown(con, run, campaign, scores_run_id, as_of)
    query = sql.load(
        "plan/screened",
        is_eligible=_among(screens.eligible) if screens.eligible else "true",
        is_excluded=_among(*screens.excluded.values()),
        is_cooling=_among(*cooling),
        is_listed="false" if campaign.allow_overlap else _among(*earlier),
        run_id=sql.literal(scores_run_id),
    )
    file = run.scratch / "screened.parquet"
    write_parquet(con, query, file)
    return file


def _among(*files: Path) -> str:
    return f"(entity_id in (select entity_id from {parquet(*files)}))" if files else "false"


def _warn_of_idle_cooldown(
    con: Connection, run: Run, campaign: Campaign, scores_run_id: str, as_of: date
) -> None:
    used = rows(con, sql.load("plan/used_lists"), study=run.study.name)
    names = {own.name for own in run.study.campaigns}
    for own in reversed(used):
        # Planning a campaign again on the day of its use is no second round.
        is_past = own["used_on"] < as_of or own["campaign"] not in names
        is_near = abs((as_of - own["used_on"]).days) < campaign.cooldown_days
        if own["scores_run_id"] == scores_run_id and is_past and is_near:
            run.warn(
                f"A list on these same scores was used on {own['used_on']}, and its people can be "
                "listed again. For a new round, run `risklist score` first."
            )
            break
    runs = rows(con, sql.load("results/runs"), study=run.study.name, run_id=None)
    planned = any(
        own["flow"] == "plan" and own["scores_run_id"] not in (None, scores_run_id) for own in runs
    )
    if planned and not used:
        run.warn(
            "No earlier list is recorded as used, so no one is in cool-down. `risklist export` "
            "records a list's use; if you take lists by SQL, run `risklist plan --use`."
        )
