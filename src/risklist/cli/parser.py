"""Every command and its options."""

import argparse
from collections.abc import Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

import risklist
from risklist.errors import suggest

DATABASES = "a DuckDB or SQLite file, or a postgresql:// URL"
CHARTS = "also save the charts there as PNG files"
READ_OPTIONS = {
    "delimiter": "the character between cells",
    "escape": "what comes before a quote inside a cell; Spark writes a backslash",
    "decimal": "the decimal mark, . or ,",
    "encoding": "for example cp1252; default UTF-8",
    "skip": "rows above the header",
    "sheet": "the sheet of an xlsx workbook",
}
REPEATED_READ_OPTIONS = {
    "date-format": "for example %%d/%%m/%%Y, or %%s for seconds since 1970",
    "missing": "a value that means missing",
    "strip": "a character to drop from numbers, such as %% or a thousands mark",
}
DEMOS = {
    "--timeline": ("timeline_commands:demo", "start from raw tables of dated events instead"),
    "--hospital": (
        "timeline_commands:hospital_demo",
        "score each discharge for readmission instead",
    ),
    "--months": ("contact_commands:demo", "play four months of lists, calls and outcomes instead"),
    "--tables": ("tutorial_commands:tables", "only write the tutorial's raw tables"),
    "--next-month": ("tutorial_commands:next_month", "play a month of the tutorial's calls"),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}\nSee `{self.prog} --help`.\n")


def day(text: str) -> date:
    return date.fromisoformat(text)


def _add(parser: Any, usage: str, about: str, **options: Any) -> None:
    """`usage` is as the help shows it, such as "-o --output FILE"."""
    *names, value = usage.split()
    parser.add_argument(*names, metavar=value, help=about, **options)


def _one_of(*choices: str) -> dict[str, Any]:
    def choice(text: str) -> str:
        if text not in choices:
            raise argparse.ArgumentTypeError(f"{text!r} is not a choice. {suggest(text, choices)}")
        return text

    return {"type": choice, "choices": choices}


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        prog="risklist",
        description=risklist.__doc__,
        epilog="New here? Try `risklist demo`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"risklist {version('risklist')}")
    verbose = "show each query, Prefect's logs and tracebacks"
    parser.add_argument("--verbose", action="store_true", help=verbose)
    commands = parser.add_subparsers(
        title="commands", metavar="COMMAND", dest="command", required=True
    )

    def command(name: str, handler: str, about: str, *, study: bool = True) -> Parser:
        added = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        added.set_defaults(handler=handler)
        added.add_argument(
            "--verbose", action="store_true", default=argparse.SUPPRESS, help=verbose
        )
        if study:
            _add(added, "study STUDY", "the study file", type=Path)
        return added

    demo = command(
        "demo", "running:demo", "build a synthetic warehouse and run everything", study=False
    )
    demo.add_argument("folder", metavar="DIR", nargs="?", type=Path, default=Path("risklist-demo"))
    for flag, (handler, about) in DEMOS.items():
        demo.add_argument(flag, dest="handler", action="store_const", const=handler, help=about)
    demo.set_defaults(handler="running:demo")

    init = command("init", "init.table_study:init", "write a study file from the data", study=False)
    _add(
        init,
        "source SOURCE",
        "a file, or a table or SELECT in --database; with --events, the entities",
        nargs="?",
    )
    _add(init, "--database DATABASE", DATABASES)
    _add(init, "-o --output FILE", "default: study.toml", type=Path, default=Path("study.toml"))
    _add_source_options(init, needs_label=False)
    _add_timeline_options(init)

    for name, does in (
        ("run", "train, score and plan"),
        ("train", "fit the candidates and select one"),
        ("score", "give everyone the champion's risk"),
    ):
        flow = command(name, f"running:{name}", does)
        flow.add_argument(
            "--accept-drift", action="store_true", help="let drift checks warn, not fail, this once"
        )
        _add(flow, "--as-of YYYY-MM-DD", "act as on that day, knowing nothing later", type=day)

    check = command("check", "check_command:check", "run the checks on the data, and nothing else")
    _add(check, "--docs DIR", "also write Great Expectations' Data Docs there", type=Path)
    _add(check, "--as-of YYYY-MM-DD", "act as on that day, knowing nothing later", type=day)

    plan = command("plan", "running:plan", "turn the scores into contact lists")
    _add(plan, "--budget [CAMPAIGN=]AMOUNT", "try another budget; repeats", action="append")
    _add(plan, "--as-of YYYY-MM-DD", "the day of contact; default today", type=day)
    plan.add_argument("--accept-drift", action="store_true", help="allow a shrunken exclusion list")
    plan.add_argument("--use", action="store_true", help="record the lists as used, as export does")

    contacts = command("contacts", "contact_commands:contacts", "record the results of the calls")
    _add(contacts, "source SOURCE", "ids and statuses, such as the exported list filled in")
    _add(contacts, "--list ID", "their list, if someone is on several and no column says which")

    outcomes = command("outcomes", "running:outcomes", "compare risks and lists with what happened")
    _add(outcomes, "--outcomes SOURCE", "ids and labels; default data.outcomes")
    _add(outcomes, "--list ID_OR_DAY", "their list, if there are several; repeats", action="append")
    outcomes.add_argument("--replace", action="store_true", help="overwrite recorded outcomes")
    _add(outcomes, "--scores RUN_ID", "their scoring run, whose recorded outcomes they replace")
    _add(outcomes, "--as-of YYYY-MM-DD", "act as on that day, knowing nothing later", type=day)
    lists = command("lists", "results:lists", "show the used lists, and whether outcomes are in")
    _add(lists, "--cancel ID", "it was not worked, so it cools no one and enters no figure")

    person = command("person", "results:person", "show all that is held on one person, or erase it")
    _add(person, "id ID", "a value of data.id or of data.person")
    _add(person, "--by COL", "which of those two columns, if it could be either")
    person.add_argument("--erase", action="store_true", help="remove it for good; never list them")

    features = command("features", "timeline_commands:features", "write the population's features")
    _add(features, "-o --output FILE", ".csv, .xlsx or .parquet", type=Path, required=True)
    _add(
        features, "--as-of YYYY-MM-DD", "default: the day after the last event to predict", type=day
    )
    about = "replay the past, and count the events that each list would have found"
    _add_backtest(command("backtest", "timeline_commands:backtest", about))

    show = command("show", "results:show", "print what to do, and whether it is working")
    show.add_argument("--all", action="store_true", help="also print every figure behind that")
    report = command("report", "results:report", "write one self-contained HTML page")
    _add(report, "-o --output FILE", "default: NAME-report.html beside the study", type=Path)
    _add(report, "--charts DIR", CHARTS, type=Path)

    export = command("export", "results:export", "write the contact list, and record it as used")
    target = export.add_mutually_exclusive_group(required=True)
    _add(target, "-o --output FILE", ".csv, .xlsx or .parquet", type=Path)
    _add(target, "--to DATABASE", f"append it there instead: {DATABASES}")
    _add(export, "--table NAME", "the table in that database; made if it does not exist")
    _add(export, "--campaign NAME", "only this campaign")
    _add(export, "--list ID", "an earlier list again, less later opt-outs")
    export.add_argument("--preview", action="store_true", help="do not record the list as used")
    _add(
        export,
        "--on YYYY-MM-DD",
        "the day of contact; default the plan's --as-of, or today",
        type=day,
    )

    _add_evaluate(
        command("evaluate", "evaluating:evaluate", "measure scores made anywhere", study=False)
    )
    command("models", "results:models", "list the study's models")
    promote = command("promote", "results:promote", "choose the model that scores")
    promote.add_argument("model_id", metavar="MODEL_ID")
    prune = command("prune", "results:prune", "drop old scores that nothing needs")
    _add(prune, "--keep N", "how many scoring runs to keep", type=int, required=True)

    serve = command("serve", "serving:serve", "run the study on a schedule")
    _add(serve, "--cron EXPR", 'for example "0 2 * * *"', required=True)
    _add(serve, "--timezone ZONE", "for example Europe/Oslo; default UTC", default="UTC")
    flows = _one_of("run", "refresh", "train", "score", "plan")
    serve.add_argument(
        "--flow", **flows, default="run", help="refresh scores and plans; default run"
    )
    serve.add_argument(
        "--port", type=int, help="for the local server; default 4200, or any if that is taken"
    )
    # No option before the command takes a value.
    typed = next((word for word in arguments if not word.startswith("-")), None)
    if typed is not None and typed not in commands.choices:
        parser.error(f"{typed!r} is not a command. {suggest(typed, commands.choices)}")
    return parser.parse_args(arguments)


def _add_evaluate(parser: Parser) -> None:
    _add(parser, "source FILE", "CSV, TSV, Parquet or xlsx")
    _add(
        parser,
        "--score COL",
        "higher is riskier; repeats",
        required=True,
        nargs="+",
        action="extend",
    )
    _add(parser, "--population-rate RATE", "if the rows are a case/control sample")
    _add(parser, "--top FRACTION", "the strata, as in 0.01 0.03", nargs="+", action="extend")
    _add(parser, "--threshold SCORE", "for the confusion matrix; default 0.5")
    _add(parser, "--recall SHARE", "count the people needed to reach this share of events")
    parser.add_argument("--format", **_one_of("table", "csv", "json"), default="table")
    _add(parser, "--report FILE", "also write an HTML page", type=Path)
    _add(parser, "--charts DIR", CHARTS, type=Path)
    budget = parser.add_argument_group("what a budget would buy")
    budget.add_argument("--budget", metavar="AMOUNT")
    _add(budget, "--cost AMOUNT", "of one contact")
    for name in ("reach", "participation", "efficacy"):
        _add(budget, f"--{name} SHARE", "default 1")
    budget.add_argument("--goal", **_one_of("prevent", "cause"), help="cause: the event is wanted")
    _add_source_options(parser)


def _add_timeline_options(parser: Parser) -> None:
    group = parser.add_argument_group("a timeline, in place of --label")
    _add(group, "--events [NAME=]SOURCE", "tables of dated events", nargs="+", action="extend")
    _add(group, "--predict NAME", "which of them to predict")
    _add(group, "--horizon-days N", "how far to look ahead (snapshots too); default 31", type=int)
    _add(group, "--after COL", "score each row once, on the day after this date of its own")
    joining = "the column that joins the tables, if it is not found; repeats for its other names"
    _add(group, "--id COL", joining, action="append")
    group.add_argument("--absent", action="store_true", help="predict having none, as in churn")


def _add_backtest(parser: Parser) -> None:
    _add(parser, "--top N", "the people on each day's list", type=int, required=True)
    _add(parser, "--from YYYY-MM-DD", "default: the last 12 days", type=day, dest="from_day")
    _add(parser, "--to YYYY-MM-DD", "included; default the last known", type=day, dest="to_day")
    _add(
        parser,
        "--retrain-every N",
        "lists a model serves for; default 1, or a month of daily lists",
        type=int,
    )


def _add_source_options(parser: Parser, *, needs_label: bool = True) -> None:
    _add(parser, "--label COL", "the column that holds the event", required=needs_label)
    _add(parser, "--positive VALUE", "the label of a case")
    about = "the labels that are no event, if there are several"
    _add(parser, "--negative VALUE", about, nargs="+", action="extend")
    group = parser.add_argument_group("reading the file")
    for name, about in READ_OPTIONS.items():
        _add(group, f"--{name} VALUE", about)
    for name, about in REPEATED_READ_OPTIONS.items():
        _add(group, f"--{name} VALUE", f"{about}; repeats", action="append")
