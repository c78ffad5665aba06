"""From Python, a message names arguments and not flags."""

import ast
import inspect
import logging
import re
from pathlib import Path

import pytest

from risklist import RisklistError, Study
from risklist.wording.arguments import ARGUMENTS, METHODS, called_from, in_words_of

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Try --as-of 2023-01-01.", 'Try as_of="2023-01-01".'),
        ("run with --accept-drift, or", "run with accept_drift=True, or"),
        (
            "export with --on. To write a.csv, use -o.",
            "export with `on`. To write a.csv, use `file`.",
        ),
        ("add --list L1 --list L2 --replace.", 'add list_id=["L1", "L2"], replace=True.'),
        ("as in --budget calls=2.50.", 'as in budget={"calls": 2.50}.'),
        ("with `--by 'home id'` or", 'with `by="home id"` or'),
        ("Run `risklist plan --as-of 2027-01-04`", 'Run `study.plan(as_of="2027-01-04")`'),
        ("`risklist lists STUDY --cancel L3`", '`study.cancel("L3")`'),
        ("`risklist promote STUDY 8326f731`", '`study.promote("8326f731")`'),
        ("`risklist init` writes one", "`risklist init` writes one"),
        ("Cannot read q1 --all/may -o.csv.", "Cannot read q1 --all/may -o.csv."),
        ("`risklist lists STUDY`", '`study.table("lists")`'),
        ("`risklist lists study.toml`", '`study.table("lists")`'),
        ("lists' labels are 'a --list' and x--on", "lists' labels are 'a --list' and x--on"),
    ],
)
def test_a_message_is_rewritten_for_python_alone(written, said):
    assert in_words_of("study", "run", written) == said
    assert in_words_of("command line", "", written) == written


def test_a_flow_names_its_own_arguments_and_keeps_commands():
    written = "--from 2024-02-01 is after --to 2024-01-01. Run `risklist plan --use`."
    said = 'from_day="2024-02-01" is after to_day="2024-01-01". Run `risklist plan --use`.'
    assert in_words_of("flow", "backtest", written) == said


def test_every_name_that_is_offered_exists():
    taken = {name for m in METHODS for name in inspect.signature(getattr(Study, m)).parameters}
    assert set(ARGUMENTS.values()) <= taken


def test_no_message_that_python_can_meet_keeps_a_flag():
    # `init` and `evaluate` are commands only, and so is --verbose.
    of_commands = ("surveys", "evaluate", "labels.py", "arguments.py")
    folders = ("tasks", "flows", "models", "src/risklist/settings", "src/risklist/wording")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    flags = {
        (file.name, flag)
        for file in files
        if not set(file.parts) & set(of_commands)
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value
        for flag in re.findall(r"(?<!\w)--[a-z][a-z-]+", node.value)
        if flag not in (*ARGUMENTS, "--cancel", "--verbose")
    }
    assert flags == set()


def test_errors_and_warnings_speak_to_the_outermost_caller(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    study = Study(data={"history": "history.csv", "label": "event"})
    with pytest.raises(RisklistError, match=r"Run `study\.run\(\)` first"):
        study.show()
    with pytest.raises(RisklistError, match="give either `file`, or both `to` and `table`"):
        study.export()
    for caller in ("command line", "flow"):
        with called_from(caller), called_from("study"):
            logging.getLogger("risklist.tasks").warning("Use %s, 100%%.", "--as-of")
    assert caplog.messages == ["Use --as-of, 100%.", "Use `as_of`, 100%."]
