"""`risklist check`: the checks alone."""

from argparse import Namespace

from risklist import sql
from risklist.cli.engine import prefect_ready
from risklist.cli.views.layout import heading, say, table
from risklist.errors import CheckError, SettingsError
from risklist.settings.loading import load_study
from risklist.settings.study import Settings
from risklist.tasks.runs.preflight import preflight
from risklist.tasks.store.results_file import lookup
from risklist.wording import tally

MOST_PASSES_SHOWN = 40


def check(args: Namespace) -> None:
    study = load_study(args.study)
    preflight(study, "train", *["score"] * bool(study.data.population))
    docs = args.docs and args.docs.expanduser().absolute()
    if docs and docs.exists() and not docs.is_dir():
        raise SettingsError(f"--docs is {args.docs}, a file; expected a folder.")
    with prefect_ready("great_expectations", "risklist.flows.checking", verbose=args.verbose):
        from risklist.flows import checking

        try:
            checking.check(args.study.expanduser().absolute(), docs, args.as_of)
        except CheckError:
            _show(study, args)
            raise
    _show(study, args)


def _show(study: Settings, args: Namespace) -> None:
    checks, lines = lookup(study, sql.load("store/last_checks")), []
    for row in checks:
        missed = "FAILED" if row["severity"] == "fail" else "warned"
        result = {True: "passed", False: missed, None: "not checked"}[row["passed"]]
        lines.append((result, row["name"], row["expected"][:60], tally(row["observed"])))
    passed = sum(line[0] == "passed" for line in lines)
    if passed > MOST_PASSES_SHOWN:
        lines = [line for line in lines if line[0] != "passed"]
    heading(f"{study.name}: {passed:,} of {len(checks):,} checks passed")
    if lines:
        table(("Result", "Check", "Expected", "Found"), lines, text_columns=3)
    if args.docs and (index := args.docs / "index.html").exists():
        say(f"Data Docs: {index}")
