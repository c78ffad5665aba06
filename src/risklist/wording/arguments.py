"""Messages are written for the command line. This rewrites them for whoever called from Python.

`risklist plan --as-of 2027-01-04` becomes `study.plan(as_of="2027-01-04")`, and a flag alone
becomes its argument. A flag's value is known by its look, or else is in backticks with it.
"""

import json
import logging
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Literal

from risklist.errors import RisklistError

Caller = Literal["command line", "flow", "study"]

SWITCHES = ("--accept-drift", "--all", "--erase", "--preview", "--replace", "--use")
SAME_NAMES = ("--as-of", "--budget", "--by", "--campaign", "--on", "--table", "--to", "--top")
ARGUMENTS = {flag: flag[2:].replace("-", "_") for flag in (*SWITCHES, *SAME_NAMES)} | {
    "--from": "from_day",
    "--list": "list_id",
    "--outcomes": "source",
    "--retrain-every": "retrain_every",
    "--scores": "scores_run_id",
    "-o": "file",
}
METHODS = {
    *("backtest", "check", "contacts", "export", "outcomes", "person", "plan", "promote", "run"),
    *("score", "show", "train"),
}
# A day, a list, a run, or a campaign's budget.
VALUE = r"(?:\d{4}-\d\d-\d\d|L\d+|[0-9a-f]{12}|[^\s=]+=\d+(?:\.\d+)?)"
# Of a word in a sentence. In a path, such as "lists --all/a -o.csv", more follows.
END = r"(?=[.,;:)]*(?:\s|$))"
FLAG = rf"(?:{'|'.join(ARGUMENTS)}){END}(?: {VALUE}{END})?"
PARTS = re.compile(
    r"""(?P<users_text>(?<!\w)(?P<quote>['"])(?:\\.|(?!(?P=quote)).)*(?P=quote))"""
    rf"|`(?P<typed>(?:risklist |--)[^`]+)`|(?<!\S)(?P<flags>{FLAG}(?: {FLAG})*)"
)

_call: ContextVar[tuple[Caller, str] | None] = ContextVar("call", default=None)


@contextmanager
def called_from(caller: Caller, method: str = "") -> Iterator[None]:
    """Errors, log lines and `as_called` speak to the outermost caller."""
    if _call.get():
        yield
        return
    token, logger = _call.set((caller, method)), logging.getLogger("risklist")
    rewriter = _Rewriter(caller, method)
    # It changes the record, so it goes before every handler that prints one.
    logger.handlers = [rewriter, *logger.handlers]
    try:
        yield
    except RisklistError as error:
        error.args = tuple(
            as_called(part) if isinstance(part, str) else part for part in error.args
        )
        raise
    finally:
        logger.removeHandler(rewriter)
        _call.reset(token)


class _Rewriter(logging.Handler):
    def __init__(self, caller: Caller, method: str) -> None:
        super().__init__()
        self.rewrite = partial(in_words_of, caller, method)

    def emit(self, record: logging.LogRecord) -> None:
        record.msg, record.args = self.rewrite(record.getMessage()), None


def as_called(text: str) -> str:
    return in_words_of(*call, text) if (call := _call.get()) else text


def in_words_of(caller: Caller, method: str, text: str) -> str:
    """Whoever calls a flow has a study file, so whole commands are left as they are for them."""
    if caller == "command line":
        return text
    names = ARGUMENTS | ({"--to": "to_day"} if method == "backtest" else {})

    def rewritten(part: re.Match[str]) -> str:
        if part["flags"]:
            # A name alone, such as `on`, would read as a word of the sentence.
            named = _arguments(part["flags"].split(), names)
            return named if "=" in named else f"`{named}`"
        if part["users_text"]:
            return part[0]
        try:
            words = shlex.split(part["typed"])
        except ValueError:
            return part[0]
        if words[0] != "risklist":
            return f"`{_arguments(words, names)}`"
        return f"`{call}`" if caller == "study" and (call := _method_call(words[1:])) else part[0]

    return PARTS.sub(rewritten, text)


def _method_call(words: Sequence[str]) -> str:
    name, *rest = [word for word in words if word != "STUDY"] or [""]
    if name == "lists":
        return (
            f"study.cancel({_literal(rest[-1])})" if "--cancel" in rest else 'study.table("lists")'
        )
    return f"study.{name}({_arguments(rest, ARGUMENTS)})" if name in METHODS else ""


def _arguments(words: Sequence[str], names: dict[str, str]) -> str:
    given: dict[str, list[str]] = {}
    flag = ""
    for word in words:
        flag = word if word in names else flag
        given.setdefault(flag, []).extend([] if word in names else [_literal(word, flag)])
    parts = given.pop("", [])
    for flag, values in given.items():
        value = f"[{', '.join(values)}]" if values[1:] else "".join(values)
        value = "True" if flag in SWITCHES else value
        parts.append(f"{names[flag]}={value}" if value else names[flag])
    return ", ".join(parts)


def _literal(word: str, flag: str = "") -> str:
    if flag == "--budget":
        campaign, _, amount = word.rpartition("=")
        return f'{{"{campaign}": {amount}}}' if campaign else amount
    return "frame" if word == "FILE" else json.dumps(word, ensure_ascii=False)
