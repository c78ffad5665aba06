"""The commands that work on the results file alone."""

import logging
import re
from argparse import Namespace
from pathlib import Path

from risklist import wording
from risklist.cli import steps_in_passing
from risklist.cli.views import outcome_views, screen, terminal
from risklist.cli.views.backtest_views import show_backtest
from risklist.cli.views.layout import command, say
from risklist.cli.views.next_step import next_steps
from risklist.errors import SettingsError
from risklist.settings.loading import load_study
from risklist.settings.study import Settings
from risklist.tasks.lists.export import Order, export_list
from risklist.tasks.lists.ledger import cancel_list
from risklist.tasks.lists.list_files import refuse_overwriting_input
from risklist.tasks.score import pruning
from risklist.tasks.store.backtests import Backtest, read_backtest
from risklist.tasks.store.models import list_models
from risklist.tasks.store.results_file import NoResultsError, compact
from risklist.tasks.store.summary import Summary, read_summary
from risklist.tasks.train import approval

log = logging.getLogger(__name__)


def show(args: Namespace) -> None:
    show_study(load_study(args.study), args.study, in_full=args.all, with_age=True)


def show_study(
    study: Settings, file: Path | str, *, in_full: bool = False, with_age: bool = False
) -> None:
    """One screen and, `in_full`, every figure after it. `file` is the study's, as it was typed."""
    summary, backtest = read_results(study)
    if not summary:
        show_backtest(backtest, None)
        return
    say(wording.age_of_results(summary.tables["runs"]) * with_age)
    screen.show_screen(summary, backtest, file)
    if in_full:
        terminal.show_all(summary, backtest)
        show_backtest(backtest, summary)
    screen.show_ending(summary, study, file)
    if not in_full:
        screen.show_where_the_rest_is(file)


def read_results(study: Settings) -> tuple[Summary | None, Backtest | None]:
    """A study may have been backtested and never trained."""
    backtest = read_backtest(study)
    try:
        return read_summary(study), backtest
    except NoResultsError:
        if backtest is None:
            raise
        return None, backtest


def report(args: Namespace) -> None:
    study = load_study(args.study)
    print(write_study_report(study, args.output, args.charts))


def write_study_report(
    study: Settings, file: Path | None = None, charts: Path | None = None
) -> Path:
    from risklist.report.page import write_study_page

    safe_name = re.sub(r"[^\w .-]", "_", study.name)[:100]
    file = file or study.folder / f"{safe_name}-report.html"
    refuse_overwriting_input(study, file)
    summary, backtest = read_results(study)
    write_study_page(summary, require_html(file), charts, backtest)
    return file


def require_html(file: Path) -> Path:
    if file.suffix.lower() not in (".html", ".htm"):
        raise SettingsError(f"A report is an HTML page, so {file.name} should end in .html.")
    return file


def export(args: Namespace) -> None:
    study = load_study(args.study)
    order = Order(campaign=args.campaign, list_id=args.list, on=args.on, record=not args.preview)
    hand_over(study, args.output, args.to, args.table, order)
    if order.record and not order.list_id:
        for step in next_steps(read_summary(study), study, str(args.study)):
            command(*step)


def hand_over(
    study: Settings, file: Path | None, database: str | None, table: str | None, order: Order
) -> None:
    if bool(file) == bool(database) or bool(database) != bool(table):
        raise SettingsError("Say where the list goes: give either -o, or both --to and --table.")
    if database and not order.record:
        raise SettingsError("A list in a table counts as used. To preview it, write a file.")
    # What is stale today says nothing of an earlier list.
    for notice in () if order.list_id else read_summary(study).notices:
        log.warning("%s", notice)
    if file:
        with steps_in_passing():
            done = export_list(study, file, order)
        print(f"Wrote {wording.people(done.people)} to {file}.")
    else:
        from risklist.tasks.lists.list_tables import export_to_table

        with steps_in_passing():
            done, added = export_to_table(study, str(database), str(table), order)
        held = f" It held {done.people - added:,} already." if added < done.people else ""
        print(f"Added {wording.people(added)} to {table}.{held}")
    if not order.record:
        print("It is not recorded as used.")
        return
    for use in done.uses:
        used = use.used
        print(wording.use(used.list_id, used.campaign, used.listed_on, is_new=use.is_new))


def lists(args: Namespace) -> None:
    study = load_study(args.study)
    if args.cancel:
        cancel(study, args.cancel)
    outcome_views.show_lists(read_summary(study))


def cancel(study: Settings, list_id: str) -> None:
    used = cancel_list(study, list_id)
    state = "was already" if used.cancelled_at else "is now"
    print(
        f"{used.list_id} of {used.campaign}, for {used.listed_on}, {state} cancelled. It cools no "
        "one, and enters no figure."
    )


def person(args: Namespace) -> None:
    tell_of(load_study(args.study), args.id, args.by, erase=args.erase)


def tell_of(study: Settings, given: str, by: str | None, *, erase: bool) -> None:
    from risklist.cli.views.person_views import show_erased, show_person
    from risklist.tasks.lists.erasing import erase_person
    from risklist.tasks.lists.person_files import read_person

    if erase:
        show_erased(erase_person(study, given, by), given, study.results_path.name)
    else:
        show_person(read_person(study, given, by), given, study.results_path.name)


def models(args: Namespace) -> None:
    terminal.show_models(list_models(load_study(args.study)))


def promote(args: Namespace) -> None:
    make_champion(load_study(args.study), args.model_id)


def make_champion(study: Settings, model_id: str) -> None:
    model = approval.promote(study, model_id)
    if not model["has_skill"]:
        log.warning("This model showed no skill on held-out rows.")
    state = "was already" if model["is_champion"] else "is now"
    named = f"{model['name']} ({model['model_id']})"
    scored = read_summary(study).run("score")
    advice = "" if scored and scored["model_id"] == model["model_id"] else " Run `risklist score`."
    say(f"{named} {state} the champion.{advice}")


def prune(args: Namespace) -> None:
    if args.keep < 0:
        raise SettingsError(f"--keep is {args.keep}; expected 0 or more.")
    study = load_study(args.study)
    dropped, needed = pruning.prune(study, keep=args.keep)
    print(f"Dropped {sum(run.people for run in dropped):,} scores of {len(dropped)} runs.")
    for run in needed:
        why = "a current result uses it" if run.is_current else "it awaits outcomes"
        print(f"Kept {run.run_id} of {run.finished_at:%Y-%m-%d}: {why}.")
    before = study.results_path.stat().st_size
    if obstacle := compact(study):
        print(
            f"{study.results_path.name} keeps its size, since {obstacle}. DuckDB reuses the space."
        )
    elif (after := study.results_path.stat().st_size) < before:
        print(f"{study.results_path.name} went from {before / 1e6:,.1f} MB to {after / 1e6:,.1f}.")
