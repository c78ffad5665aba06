"""Every command and its options."""

import argparse
from collections.abc import Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

import risklist
from risklist.errors import suggest

CHARTS = "also save the charts there as PNG files"
READ_OPTIONS = {
    "delimiter": "the character between cells",
    "decimal": "the decimal mark, . or ,",
    "encoding": "for example cp1252; default UTF-8",
    "skip": "rows above the header",
    "date-format": "for example %%d/%%m/%%Y",
    "sheet": "the sheet of an xlsx workbook",
}
REPEATED_READ_OPTIONS = {
    "missing": "a value that means missing",
    "strip": "a character to drop from numbers, such as %% or a thousands mark",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}\nSee `{self.prog} --help`.\n")


def day(text: str) -> date:
    return date.fromisoformat(text)


def _one_of(*choices: str) -> dict[str, Any]:
    def choice(text: str) -> str:
        if text not in choices:
            raise argparse.ArgumentTypeError(f"{text!r} is not a choice. {suggest(text, choices)}")
        return text

    return {"type": choice, "choices": choices}


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="risklist",
        description=risklist.__doc__,
        epilog="New here? Try `risklist demo`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"risklist {version('risklist')}")
    verbose: dict[str, Any] = {
        "action": "store_true",
        "help": "show each query, Prefect's logs and tracebacks",
    }
    parser.add_argument("--verbose", **verbose)
    commands = parser.add_subparsers(
        title="commands", metavar="COMMAND", dest="command", required=True
    )

    def command(
        name: str, handler: str, about: str, *, study: bool = True
    ) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        added.set_defaults(handler=handler)
        added.add_argument("--verbose", default=argparse.SUPPRESS, **verbose)
        if study:
            added.add_argument("study", metavar="STUDY", type=Path, help="the study file")
        return added

    demo = command(
        "demo", "running:demo", "build a synthetic warehouse and run everything", study=False
    )
    demo.add_argument("folder", metavar="DIR", nargs="?", type=Path, default=Path("risklist-demo"))

    init = command("init", "starter:init", "write a study file from the data", study=False)
    init.add_argument("source", metavar="SOURCE", help="a file, or a table or SELECT in --database")
    init.add_argument("--database", metavar="FILE", type=Path, help="a DuckDB file")
    init.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        default=Path("study.toml"),
        help="default: study.toml",
    )
    _add_source_options(init)

    for name, does in (
        ("run", "train, score and plan"),
        ("train", "fit the candidates and select one"),
        ("score", "give everyone the champion's risk"),
    ):
        flow = command(name, f"running:{name}", does)
        flow.add_argument(
            "--accept-drift", action="store_true", help="let drift checks warn, not fail, this once"
        )

    plan = command("plan", "running:plan", "turn the scores into contact lists")
    plan.add_argument(
        "--budget", metavar="[CAMPAIGN=]AMOUNT", action="append", help="try another budget; repeats"
    )
    plan.add_argument(
        "--as-of",
        metavar="YYYY-MM-DD",
        type=day,
        help="the day that cool-downs count to; default today",
    )
    plan.add_argument("--use", action="store_true", help="record the lists as used, as export does")

    outcomes = command("outcomes", "running:outcomes", "compare risks and lists with what happened")
    outcomes.add_argument(
        "--outcomes", metavar="SOURCE", help="ids and labels; default data.outcomes"
    )
    outcomes.add_argument(
        "--scores",
        metavar="RUN_ID",
        help="the scoring run; default that of the list awaiting outcomes",
    )

    command("show", "results:show", "print the latest strata and budgets")
    report = command("report", "results:report", "write one self-contained HTML page")
    report.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        help="default: NAME-report.html beside the study",
    )
    report.add_argument("--charts", metavar="DIR", type=Path, help=CHARTS)

    export = command("export", "results:export", "write the contact list, and record it as used")
    export.add_argument(
        "-o", "--output", metavar="FILE", type=Path, required=True, help=".csv, .xlsx or .parquet"
    )
    export.add_argument("--campaign", metavar="NAME", help="only this campaign")
    export.add_argument("--preview", action="store_true", help="do not record the list as used")
    export.add_argument(
        "--on",
        metavar="YYYY-MM-DD",
        type=day,
        help="the day of contact; default the plan's --as-of, or today",
    )

    _add_evaluate(
        command("evaluate", "evaluating:evaluate", "measure scores made anywhere", study=False)
    )
    command("models", "results:models", "list the study's models")
    command("promote", "results:promote", "choose the model that scores").add_argument(
        "model_id", metavar="MODEL_ID"
    )
    prune = command("prune", "results:prune", "drop old scores that nothing needs")
    prune.add_argument(
        "--keep", metavar="N", type=int, required=True, help="how many scoring runs to keep"
    )

    serve = command("serve", "serving:serve", "run the study on a schedule")
    serve.add_argument("--cron", metavar="EXPR", required=True, help='for example "0 2 * * *"')
    serve.add_argument(
        "--timezone", metavar="ZONE", default="UTC", help="for example Europe/Oslo; default UTC"
    )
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


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="FILE", help="CSV, TSV, Parquet or xlsx")
    parser.add_argument(
        "--score",
        metavar="COL",
        required=True,
        nargs="+",
        action="extend",
        help="higher is riskier; repeats",
    )
    parser.add_argument(
        "--population-rate", metavar="RATE", help="if the rows are a case/control sample"
    )
    parser.add_argument(
        "--top", metavar="FRACTION", nargs="+", action="extend", help="the strata, as in 0.01 0.03"
    )
    parser.add_argument(
        "--threshold", metavar="SCORE", help="for the confusion matrix; default 0.5"
    )
    parser.add_argument(
        "--recall", metavar="SHARE", help="count the people needed to reach this share of events"
    )
    parser.add_argument("--format", **_one_of("table", "csv", "json"), default="table")
    parser.add_argument("--report", metavar="FILE", type=Path, help="also write an HTML page")
    parser.add_argument("--charts", metavar="DIR", type=Path, help=CHARTS)
    budget = parser.add_argument_group("what a budget would buy")
    budget.add_argument("--budget", metavar="AMOUNT")
    budget.add_argument("--cost", metavar="AMOUNT", help="of one contact")
    for name in ("reach", "participation", "efficacy"):
        budget.add_argument(f"--{name}", metavar="SHARE", help="default 1")
    _add_source_options(parser)


def _add_source_options(parser: argparse.ArgumentParser) -> None:
    label = "the column that holds the event"
    parser.add_argument("--label", metavar="COL", required=True, help=label)
    parser.add_argument("--positive", metavar="VALUE", help="the label of a case")
    group = parser.add_argument_group("reading the file")
    for name, about in READ_OPTIONS.items():
        group.add_argument(f"--{name}", metavar="VALUE", help=about)
    for name, about in REPEATED_READ_OPTIONS.items():
        group.add_argument(f"--{name}", metavar="VALUE", action="append", help=f"{about}; repeats")
