"""Creates the results schema, and brings an older one forward."""

import re

from risklist import sql
from risklist.errors import RisklistError
from risklist.tasks.db import Connection, fetch_all, fetch_value

PLAN_TABLES = {"campaigns", "exclusions", "budgets", "budget_curves", "targets", "used_lists"}
PLAN_TABLES |= {"reasons", "drivers", "quotas", "effect_updates", "reach_updates"}
PLAN_TABLES |= {"common_reasons", "recipients"}
CHAMPION_TABLES = ("lift_strata", "calibration")
VIEW_COLUMNS = {
    "study": "The study's name.",
    "model_id": "The model that made the scores.",
    "scores_run_id": "The scoring run that the plan used.",
    "is_champion": "Whether it is the model that scores.",
}


def stored_version(con: Connection) -> int:
    """0 if the file holds no results. A file from a newer release is refused."""
    has_results = fetch_value(con, sql.load("store/has_results"))
    version: int = fetch_value(con, sql.load("store/version")) if has_results else 0
    if version > newest_version():
        raise RisklistError(
            f"The results file is from a newer release of risklist: its schema is version "
            f"{version}, and this release knows up to {newest_version()}. Upgrade risklist."
        )
    return version


def newest_version() -> int:
    return len(sql.folder("migrations"))


def enter(con: Connection) -> None:
    con.execute(f"use {sql.name(fetch_value(con, 'select current_database()'))}.risklist")


def migrate(con: Connection) -> None:
    """Run inside the caller's transaction, and leave the results schema as the default."""
    version = stored_version(con)
    con.execute("create schema if not exists risklist")
    enter(con)
    pending = sql.folder("migrations")[version:]
    for number, migration in enumerate(pending, start=version + 1):
        script = sql.load(migration)
        con.execute(script)
        _comment_tables(con, script)
        con.execute("insert into schema_version values ($n, now())", {"n": number})
    if pending:
        _create_views(con)


def _comment_tables(con: Connection, script: str) -> None:
    comments = []
    for about, table, body in re.findall(r"-- (.*)\ncreate table (\w+) \(\n((?:  .*\n)+)", script):
        comments.append(_comment("table", about, table))
        for column, text in re.findall(r"^ +(\w+) .*? -- (.*)$", body, re.MULTILINE):
            comments.append(_comment("column", text, table, column))
    con.execute("".join(comments))


def _create_views(con: Connection) -> None:
    described = {
        (column["table_name"], column["column_name"]): column["comment"]
        for column in fetch_all(con, sql.load("store/columns"))
    }
    scripts = {name.partition("_")[2]: sql.load(name) for name in sql.folder("views")}
    for table in sorted({table for table, column in described if column == "run_id"}):
        if not table.startswith("latest_"):
            kind = "plan_" * (table in PLAN_TABLES) + "model_" * (table in CHAMPION_TABLES)
            names = {"view_name": sql.name(f"latest_{table}"), "table_name": sql.name(table)}
            scripts.setdefault(f"latest_{table}", sql.load(f"store/latest_{kind}view", **names))
    of_lists = {name: text for (table, name), text in described.items() if table == "list_records"}
    for view, script in scripts.items():
        con.execute(script)
        con.execute(_comment("view", script.splitlines()[0].removeprefix("-- "), view))
        inline = (
            of_lists | VIEW_COLUMNS | dict(re.findall(r"(\w+),? -- (.*)$", script, re.MULTILINE))
        )
        for column in con.table(view).columns:
            text = described.get((view.removeprefix("latest_"), column)) or inline[column]
            con.execute(_comment("column", text, view, column))


def _comment(kind: str, text: str, *names: str) -> str:
    return f"comment on {kind} {'.'.join(map(sql.name, names))} is {sql.literal(text)};"
