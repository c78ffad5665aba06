"""Ties a run to the Prefect flow run that it is part of."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from prefect.logging.handlers import APILogHandler
from prefect.runtime import flow_run

from risklist.errors import RisklistError, SettingsError
from risklist.settings.loading import load_study
from risklist.settings.study import Settings
from risklist.tasks.checks.drift import accepting_drift
from risklist.tasks.runs.lifecycle import is_disk_full, open_run, reason
from risklist.tasks.runs.run import Run
from risklist.tasks.sources.study_sources import check_results_path


def read_study(path: str | os.PathLike[str], *, accept_drift: bool = False) -> Settings:
    study = load_study(path)
    check_results_path(study)
    if study.results_path.name.lower().partition(".")[0] == "risklist":
        raise SettingsError(
            f"results is {study.results!r}, and DuckDB could not tell that file from the schema "
            "risklist inside it. Name it results.duckdb, say."
        )
    return accepting_drift(study) if accept_drift else study


class _ToPrefect(APILogHandler):
    def emit(self, record: logging.LogRecord) -> None:
        # A thread outside the flow run has nowhere to send it.
        if flow_run.get_id():
            super().emit(record)


@contextmanager
def flow_session(study: Settings, flow: str) -> Iterator[Run]:
    logger, handler = logging.getLogger("risklist"), _ToPrefect()
    logger.setLevel(logger.level or logging.INFO)
    logger.addHandler(handler)
    try:
        with open_run(study, flow, flow_run.get_id()) as run:
            yield run
    except OSError as error:
        if not is_disk_full(error):
            raise
        raise RisklistError(reason(error)) from None
    finally:
        logger.removeHandler(handler)
