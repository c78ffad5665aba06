"""A study as an object, for notebooks and programs whose data is in frames."""

import html
import io
import json
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from datetime import date
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

from pydantic import TypeAdapter

from risklist import flows
from risklist.cli import plain_logging
from risklist.errors import RisklistError
from risklist.settings.loading import HANDED_OVER, load_study, read_keys, settings_of
from risklist.settings.python_values import set_frames_aside
from risklist.wording.arguments import called_from

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]


class Study:
    """A study, with each flow as a method. A method returns the study, so a cell shows its results.

    Parameters
    ----------
    **settings
        The study file's keys. A pandas, Polars or Arrow table goes wherever a source does, and is
        read as it is when a method is called. `name` defaults to "study", and paths are from the
        current folder.

    Examples
    --------
    >>> study = risklist.Study(data={"history": frame, "label": "stroke"})  # doctest: +SKIP
    >>> study.run().table("scores")  # doctest: +SKIP
    """

    def __init__(self, **settings: Any) -> None:
        self._take({"name": "study"} | settings, Path.cwd(), "Study")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """The study in a file, as the file is now."""
        study, file = cls.__new__(cls), Path(path).expanduser().absolute()
        study._take(read_keys(file), file.parent, file.name)
        return study

    def _take(self, keys: Mapping[str, Any], folder: Path, origin: str) -> None:
        self._keys, self._frames = set_frames_aside(keys)
        self._settings = settings_of(self._keys, folder, origin=origin)

    def run(self, *, accept_drift: bool = False, as_of: date | str | None = None) -> Self:
        """Train, score and, if the study has campaigns, plan."""
        return self._flow("run", accept_drift=accept_drift, as_of=as_of)

    def train(self, *, accept_drift: bool = False, as_of: date | str | None = None) -> Self:
        """Fit the candidates on history, and select one."""
        return self._flow("train", accept_drift=accept_drift, as_of=as_of)

    def score(self, *, accept_drift: bool = False, as_of: date | str | None = None) -> Self:
        """Give everyone in the population the champion's risk."""
        return self._flow("score", accept_drift=accept_drift, as_of=as_of)

    def refresh(self, *, accept_drift: bool = False, as_of: date | str | None = None) -> Self:
        """Score and, if the study has campaigns, plan."""
        return self._flow("refresh", accept_drift=accept_drift, as_of=as_of)

    def plan(
        self,
        budget: float | Decimal | Mapping[str, float | Decimal] | None = None,
        *,
        as_of: date | str | None = None,
        use: bool = False,
        accept_drift: bool = False,
    ) -> Self:
        """Turn the current scores into each campaign's list. `use` records the lists as used."""
        return self._flow("plan", budget=budget, as_of=as_of, use=use, accept_drift=accept_drift)

    def contacts(self, source: Any, *, list_id: str | None = None) -> Self:
        """Record the results of the calls. `source` has an id and a status for each person."""
        given, frames = set_frames_aside({"contacts": {"source": source}})
        return self._flow("contacts", frames, source=given["contacts"]["source"], list_id=list_id)

    def outcomes(
        self,
        source: Any = None,
        *,
        scores_run_id: str | None = None,
        list_id: str | Sequence[str] | None = None,
        replace: bool = False,
        as_of: date | str | None = None,
    ) -> Self:
        """Record what happened to a used list's people. `source` replaces data.outcomes."""
        given, frames = set_frames_aside({"outcomes": source})
        options = {"scores_run_id": scores_run_id, "list_id": list_id, "replace": replace}
        return self._flow("outcomes", frames, source=given.get("outcomes"), as_of=as_of, **options)

    def backtest(
        self,
        top: int,
        *,
        from_day: date | str | None = None,
        to_day: date | str | None = None,
        retrain_every: int | None = None,
    ) -> Self:
        """List the `top` people on each past day. `table("backtests")` has what they found."""
        days: dict[str, Any] = {"from_day": from_day, "to_day": to_day}
        return self._flow("backtest", top=top, retrain_every=retrain_every, **days)

    def check(self, *, docs: PathLike | None = None, as_of: date | str | None = None) -> Self:
        """Run every check that needs no training. `docs` is a folder for Data Docs."""
        return self._flow("check", docs=Path(docs).absolute() if docs else None, as_of=as_of)

    def export(
        self,
        file: PathLike | None = None,
        *,
        to: PathLike | None = None,
        table: str | None = None,
        campaign: str | None = None,
        preview: bool = False,
        on: date | str | None = None,
        list_id: str | None = None,
    ) -> None:
        """Write the contact list to a file, or append it `to` a database's `table`.

        The list is then recorded as used, unless this is a `preview`. `list_id` names an earlier
        list to write again.
        """
        from risklist.cli.results import hand_over
        from risklist.tasks.lists.export import Order

        day = TypeAdapter(date).validate_python(on) if on else None
        order = Order(campaign=campaign, list_id=list_id, on=day, record=not preview)
        with _speaking("export"), self._handed_over() as path:
            output, database = (Path(file) if file else None), (os.fspath(to) if to else None)
            hand_over(load_study(path), output, database, table, order)

    def cancel(self, list_id: str) -> Self:
        """Mark a used list as not worked. `table("lists")` has them all."""
        from risklist.cli.results import cancel

        with _speaking("cancel"):
            cancel(self._settings, list_id)
        return self

    def promote(self, model_id: str) -> Self:
        """Choose the model that scores. `table("models")` has the latest candidates."""
        from risklist.cli.results import make_champion

        with _speaking("promote"):
            make_champion(self._settings, model_id)
        return self

    def show(self, *, all: bool = False) -> None:
        """Print what to do and whether it is working and, with `all`, every figure behind that."""
        from risklist.cli.results import show_study

        with _speaking("show"):
            show_study(self._settings, "STUDY", in_full=all)

    def person(self, id: str | int, *, by: str | None = None, erase: bool = False) -> None:
        """Print all that the results hold on one person, or `erase` it for good."""
        from risklist.cli.results import tell_of

        with _speaking("person"), self._handed_over() as path:
            tell_of(load_study(path), str(id), by, erase=erase)

    def report(self, file: PathLike | None = None) -> Path:
        """Write the HTML report, and return its path."""
        from risklist.cli.results import write_study_report

        page = Path(file) if file else None
        with _speaking("report"):
            return write_study_report(self._settings, page)

    def table(self, name: str) -> "pd.DataFrame":
        """This study's current rows of a results table: "targets" gives latest_targets."""
        from risklist.tasks.store.result_frames import current_rows

        with _speaking("table"):
            return current_rows(self._settings, name)

    def __repr__(self) -> str:
        from rich.text import Text

        try:
            with redirect_stdout(io.StringIO()) as text:
                self.show()
        except RisklistError:
            return f"The study {self._settings.name} has no results to show. Call run()."
        # Jupyter asks for colour, whatever is written to.
        return Text.from_ansi(text.getvalue()).plain.strip("\n")

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'

    def _flow(self, name: str, frames: Mapping[str, Any] | None = None, **options: Any) -> Self:
        from risklist.cli.engine import quiet_prefect

        quiet_prefect(verbose=False)
        with _speaking(name), self._handed_over(frames) as path:
            getattr(flows, name)(path, **options)
        return self

    @contextmanager
    def _handed_over(self, more: Mapping[str, Any] | None = None) -> Iterator[Path]:
        """A file of the settings, beside the frames. Prefect is given its path, and no row."""
        from risklist.tasks.sources.files.frames import write_frame

        with TemporaryDirectory(prefix="risklist-") as folder:
            for title, frame in (self._frames | dict(more or {})).items():
                write_frame(frame, title, Path(folder))
            file, places = Path(folder, HANDED_OVER), {"folder": str(self._settings.folder)}
            file.write_text(json.dumps(self._keys | places | {"frames": folder}), encoding="utf-8")
            yield file


@contextmanager
def _speaking(method: str) -> Iterator[None]:
    """Prints progress and warnings, and has every message name arguments in place of flags."""
    with plain_logging(logging.INFO), called_from("study", method):
        yield
