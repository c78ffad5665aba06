"""Writes a study's report, or that of outside scores, as one self-contained HTML page."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from risklist import wording
from risklist.errors import RisklistError
from risklist.report.backtest_section import backtest_content
from risklist.report.charts.gallery import Gallery
from risklist.report.ranking import MOST_LINES
from risklist.report.scores_page import evaluation_content
from risklist.report.study_page import study_content
from risklist.tasks.store.backtests import Backtest
from risklist.tasks.store.summary import Summary

if TYPE_CHECKING:
    from risklist.tasks.evaluate.outside_scores import Answer

FILTERS = (
    wording.count,
    wording.events,
    wording.figure,
    wording.people,
    wording.percent,
    wording.proportion,
    wording.rough,
    wording.shown,
    wording.tally,
    json.loads,
)


def write_study_page(
    summary: Summary | None,
    file: Path,
    charts: Path | None = None,
    backtest: Backtest | None = None,
) -> None:
    """`charts` is a folder for the same charts as PNG files."""
    with _writing(charts) as gallery:
        content = study_content(summary, gallery) if summary else {}
        if backtest and not summary:
            goal = backtest.event.goal if backtest.event else None
            content = {"says": wording.verbs(goal), "named": wording.event_words(backtest.total)}
        content["backtest"] = backtest and backtest_content(backtest, summary, gallery)
        page = _render("study.html" if summary else "backtest_alone.html", gallery, content)
        file.write_text(page, encoding="utf-8")


def write_evaluation_page(answer: "Answer", file: Path | None, charts: Path | None = None) -> None:
    with _writing(charts) as gallery:
        content = evaluation_content(answer, gallery)
        if file:
            file.write_text(_render("outside_scores.html", gallery, content), encoding="utf-8")


@contextmanager
def _writing(charts: Path | None) -> Iterator[Gallery]:
    try:
        if charts:
            charts.mkdir(parents=True, exist_ok=True)
        yield Gallery(charts)
    except OSError as error:
        raise RisklistError(
            f"Cannot write {error.filename or 'the report'}: {error.strerror}."
        ) from error


def _render(template: str, gallery: Gallery, content: dict[str, Any]) -> str:
    templates = Environment(
        loader=PackageLoader("risklist.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        lstrip_blocks=True,
    )
    templates.filters.update({function.__name__: function for function in FILTERS})
    currency = content["summary"].currency if "summary" in content else ""
    for write in (wording.money, wording.price, wording.rough_money):
        templates.filters[write.__name__] = partial(write, currency=currency)
    templates.filters.update(prose=_prose, trimmed=_trimmed)
    templates.globals.update(
        most_lines=MOST_LINES,
        says=content.get("says", wording.verbs(None)),
        named=content.get("named", wording.EventWords()),
        wording=wording,
        estimate=wording.estimated,
        charts=gallery.charts,
        version=version("risklist"),
    )
    return templates.get_template(template).render(content)


def _as_text(value: object) -> object:
    return wording.plain(value) if type(value) is str else value


def _prose(message: str) -> Markup:
    """A message that was written for the terminal, with its `commands` set as code."""
    pieces = re.split(r"`([^`]+)`", wording.plain(message))
    forms = (Markup("{}"), Markup("<code>{}</code>"))
    return Markup().join(forms[place % 2].format(piece) for place, piece in enumerate(pieces))


def _trimmed(expectation: str | None) -> str:
    """A check's range, with its long decimals rounded as the figure beside it is."""
    return re.sub(
        r"\d+\.\d{5,}(?![\de])", lambda long: wording.tally(float(long[0])), expectation or ""
    )
