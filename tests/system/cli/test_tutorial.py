"""Follows docs/tutorial.md as a reader does. UPDATE_TUTORIAL=1 writes today's output into it."""

import io
import os
import re
import shlex
import subprocess
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from risklist.cli import execute

PAGE = Path(__file__).parents[3] / "docs" / "tutorial.md"
BLOCK = re.compile(r"(?<=```)(console|toml)\n(.*?)(?=```)", re.DOTALL)
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
IDS = re.compile(r"\b[0-9a-f]{12,}\b")


def printed_by(typed, home):
    program, *arguments = shlex.split(typed)
    if program == "cd":
        os.chdir(*arguments)
        return ""
    if program != "risklist":
        return subprocess.check_output([program, *arguments], text=True)
    with redirect_stdout(screen := io.StringIO()), redirect_stderr(screen):
        status = execute(arguments)
    assert status == 0, screen.getvalue()
    # The reader has no server of their own.
    text = re.sub(r"Using the Prefect server at .*\n", "", screen.getvalue())
    return "".join(map(wrapped, text.replace(str(home), "/home/you").lstrip("\n").splitlines()))


def wrapped(line):
    """As a terminal shows it. Tables and commands, which have wider gaps, stay whole."""
    whole = "  " in line or "─" in line
    return (line.rstrip() if whole else textwrap.fill(line, 100, break_on_hyphens=False)) + "\n"


def replace_campaign(text):
    study = Path("study.toml")
    study.write_text(study.read_text().partition("# An example.")[0] + text)


@pytest.mark.usefixtures("prefect_api", "plain_flows")
def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def follow(block):
        if block[1] == "toml":
            replace_campaign(block[2])
            return block[0]
        return STEP.sub(lambda step: f"$ {step[1]}\n{printed_by(step[1], tmp_path)}", block[0])

    shown = PAGE.read_text(encoding="utf-8")
    followed = BLOCK.sub(follow, shown)
    if os.environ.get("UPDATE_TUTORIAL"):
        PAGE.write_text(shown := followed, encoding="utf-8")
    assert len(list(tmp_path.glob("gym/list-*.csv"))) == 3
    assert IDS.sub("ID", followed) == IDS.sub("ID", shown), "UPDATE_TUTORIAL=1 rewrites the page"
