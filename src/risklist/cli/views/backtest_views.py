"""A backtest in the terminal."""

from risklist.cli.views.layout import heading, say, table
from risklist.tasks.store.backtests import Backtest
from risklist.tasks.store.summary import Summary
from risklist.wording import backtest_sentences as words


def show_backtest(backtest: Backtest | None, summary: Summary | None) -> None:
    if backtest is None:
        return
    total = backtest.total
    heading(f"Backtest of {backtest.run['study']}: would it have worked in the past?")
    for sentence in words.would_it_have_worked(total, backtest.gains), *backtest.sentences(summary):
        say(sentence)
    heading("Events found on the lists")
    lines = map(words.backtest_line, (*backtest.lines, total))
    table(words.backtest_header(backtest.others), lines, title_width=9)
