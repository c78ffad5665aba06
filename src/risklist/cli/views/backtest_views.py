"""A backtest in the terminal."""

from risklist.cli.views.layout import heading, say, table
from risklist.tasks.store.backtests import Backtest
from risklist.wording import backtest_sentences as words


def show_backtest(backtest: Backtest | None) -> None:
    if backtest is None:
        return
    days, total = backtest.days, backtest.total
    heading(f"Backtest of {backtest.run['study']}: events found on its lists")
    table(
        words.backtest_header(backtest.others), map(words.backtest_line, (*backtest.lines, total))
    )
    for sentence in words.backtest_sentences(total, len(days), backtest.gains):
        say(sentence)
