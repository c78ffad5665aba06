import io
import logging
import re

import pytest

from risklist.cli import plain_logging, steps_in_passing
from risklist.progress import LASTING, tracked


class Terminal(io.StringIO):
    def isatty(self):
        return True


def on_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    return terminal


def test_a_pipe_gets_no_bar(capsys):
    assert list(tracked(range(3), "Days")) == [0, 1, 2]
    assert capsys.readouterr() == ("", "")


def test_a_terminal_gets_the_count_and_the_time_left(monkeypatch):
    terminal = on_terminal(monkeypatch)
    pairs = [(day, fold) for day in tracked(range(4), "Days") for fold in tracked("ab", "[Folds]")]
    assert len(pairs) == 8
    assert re.search(r"Days .*3 of 4, \d\d:\d\d left", terminal.getvalue())
    assert "[Folds]" in terminal.getvalue()


def test_the_cursor_comes_back_after_a_failure(monkeypatch):
    terminal = on_terminal(monkeypatch)
    with pytest.raises(ZeroDivisionError):
        list(tracked((1 / n for n in (1, 0)), "Shares", total=2))
    assert terminal.getvalue().rfind("\x1b[?25h") > terminal.getvalue().rfind("\x1b[?25l") >= 0


@pytest.mark.parametrize(("level", "steps"), [(logging.INFO, ""), (logging.DEBUG, "Fitting\n")])
def test_a_pipe_keeps_findings_and_warnings_and_steps_only_if_verbose(capsys, level, steps):
    with plain_logging(level) as log:
        with steps_in_passing():
            log.info("Fitting")
            log.info("Found", extra=LASTING)
            log.warning("Odd")
        log.info("After")
    assert capsys.readouterr().err == f"{steps}Found\nWarning: Odd\nAfter\n"


def test_one_command_prints_a_warning_once(capsys):
    with plain_logging(logging.INFO) as logger:
        for text in ("Stalled.", "Drifted.", "Stalled."):
            logger.warning("%s", text)
    assert capsys.readouterr().err == "Warning: Stalled.\nWarning: Drifted.\n"
