"""All use of Great Expectations. It takes seconds to import, so each function does so late.

It cannot query DuckDB, so it is given pandas frames: figures that were aggregated in SQL, or a
table's rows a batch at a time.
"""

import json
import logging
import shutil
import warnings
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import pandas as pd

from risklist.errors import SettingsError, suggest
from risklist.models.data.arrays import Integers

log = logging.getLogger(__name__)

Family = Literal["rows", "other"]
# Arguments that say how to run an expectation, and not what it expects.
NOT_EXPECTED = ("batch_id", "catch_exceptions", "result_format", "windows", "rendered_content")
# Those that risklist reads too, and so needs in the types that Great Expectations gives them.
CONVERTED = ("min_value", "max_value", "mostly", "threshold", "double_sided")


@dataclass(frozen=True)
class Expectation:
    type: str
    kwargs: Mapping[str, Any]
    severity: str = "critical"
    description: str | None = None


@dataclass(frozen=True)
class Outcome:
    """`result` is as Great Expectations gives it, and may hold cell values."""

    success: bool
    result: Mapping[str, Any] = field(default_factory=dict)
    raised: bool = False


def parsed(
    expectation: Expectation, parameters: Mapping[str, Any] | None = None
) -> tuple[dict[str, Any], Family]:
    """Its arguments as Great Expectations reads them, and whether it judges row by row."""
    from great_expectations.compatibility.pydantic import ValidationError
    from great_expectations.core.suite_parameters import build_suite_parameters
    from great_expectations.exceptions import SuiteParameterError
    from great_expectations.expectations.registry import (
        list_registered_expectation_implementations as known_types,
    )

    if expectation.type not in known_types():
        hint = suggest(expectation.type, known_types())
        raise SettingsError(f"Great Expectations has no {expectation.type}. {hint}")
    try:
        kwargs, _ = build_suite_parameters(deepcopy({**expectation.kwargs}), {**(parameters or {})})
        built = _built(replace(expectation, kwargs=kwargs))
    except SuiteParameterError as error:
        raise SettingsError(
            f"{expectation.type} has a $PARAMETER that cannot be filled: {error} Write its value "
            "in its place, or add it to the suite's suite_parameters."
        ) from None
    except ValidationError as error:
        faults = {
            str(fault["loc"][0]).replace("__root__", "arguments"): fault["msg"]
            for fault in error.errors()
        }
        found = "; ".join(f"{key}: {fault}" for key, fault in faults.items())
        raise SettingsError(f"{expectation.type} has wrong arguments. {found}.") from None
    except Exception as error:  # It raises many kinds, with no common base.
        raise SettingsError(f"{expectation.type} has wrong arguments: {error}") from None
    given = {key: value for key, value in kwargs.items() if key not in NOT_EXPECTED}
    given |= {key: getattr(built, key) for key in CONVERTED if key in given}
    if given.get("row_condition") and given.get("condition_parser") != "pandas":
        # The older col("age") > 5 becomes an object.
        given["row_condition"] = built.configuration.to_json_dict()["kwargs"]["row_condition"]
    if isinstance(values := given.get("value_set"), list):
        # As a suite would save them.
        given["value_set"] = [str(v) if isinstance(v, date) else v for v in values]
    return given, "rows" if getattr(built, "map_metric", None) else "other"


def _built(expectation: Expectation) -> Any:
    from great_expectations.expectations.registry import get_expectation_impl

    extra = {"description": expectation.description} if expectation.description else {}
    with warnings.catch_warnings(action="ignore"):
        return get_expectation_impl(expectation.type)(
            **{**extra, **expectation.kwargs, "severity": expectation.severity}
        )


class Validator:
    """Validates frames, one after another, against a named suite."""

    def __init__(self, name: str) -> None:
        import great_expectations as gx
        from great_expectations.data_context.types.base import ProgressBarsConfig

        self.name, context = name, gx.get_context(mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        asset = context.data_sources.add_pandas("risklist").add_dataframe_asset(name)
        self.batches = asset.add_batch_definition_whole_dataframe(name)

    def validate(
        self, frame: pd.DataFrame, expectations: Sequence[Expectation], *, detail: str = "BASIC"
    ) -> list[Outcome]:
        import great_expectations as gx

        built = [_built(expectation) for expectation in expectations]
        for place, configured in enumerate(built):
            # Results come back in another order, and equal expectations would be merged.
            configured.meta, configured.catch_exceptions = {"place": place}, True
        suite = gx.ExpectationSuite(name=self.name, expectations=built)
        with warnings.catch_warnings(action="ignore"):
            batch = self.batches.get_batch({"dataframe": frame})
            results: Any = batch.validate(suite, result_format=detail).results
        outcomes = {}
        for validation in results:
            info = validation.exception_info or {}
            raised = bool(info.get("raised_exception", info))
            if raised:
                log.debug("Great Expectations raised %r", str(info))
            place = validation.expectation_config.meta["place"]
            outcomes[place] = Outcome(bool(validation.success), validation.result or {}, raised)
        return [outcomes[place] for place in range(len(built))]


def rows_meeting(frame: pd.DataFrame, expectation: Expectation) -> Integers:
    """The places of the rows that an expectation's row_condition keeps."""
    from great_expectations.execution_engine import PandasExecutionEngine

    given = _built(expectation).configuration.kwargs
    domain = {key: given.get(key) for key in ("row_condition", "condition_parser")}
    try:
        kept = PandasExecutionEngine(batch_data_dict={"rows": frame}).get_domain_records(domain)
    except Exception:  # It raises many kinds, and may quote a cell.
        raise SettingsError("Its row_condition does not fit the table.") from None
    return np.asarray(kept.index, int)


def save_validation(folder: Path, suite: str, found: Iterable[tuple[Expectation, Outcome]]) -> None:
    """Keep results for Data Docs. They must hold no cell value."""
    results = [
        {
            "expectation": _built(expectation).configuration.to_json_dict(),
            "success": outcome.success,
            "result": outcome.result,
        }
        for expectation, outcome in found
    ]
    folder.mkdir(exist_ok=True)
    file = folder / f"{len(list(folder.iterdir())):03}.json"
    file.write_text(json.dumps({"suite": suite, "results": results}), encoding="utf-8")


def write_data_docs(saved: Path, to: Path, *, run_name: str) -> None:
    import great_expectations as gx
    from great_expectations.core import RunIdentifier
    from great_expectations.data_context.types.resource_identifiers import (
        ExpectationSuiteIdentifier,
        ValidationResultIdentifier,
    )

    context: Any = gx.get_context(mode="ephemeral")
    run_id, by_suite = RunIdentifier(run_name), dict[str, list[Any]]()
    for file in sorted(saved.glob("*.json")):
        validation = json.loads(file.read_text(encoding="utf-8"))
        by_suite.setdefault(validation["suite"], []).extend(validation["results"])
    for name, results in by_suite.items():
        expectations = [dict(result["expectation"]) for result in results]
        context.suites.add(gx.ExpectationSuite(name=name, expectations=expectations))
        key = ValidationResultIdentifier(ExpectationSuiteIdentifier(name), run_id, name)
        context.validation_results_store.set(key, _suite_result(name, results, run_id))
    # Built aside, since building a site deletes the pages that it does not know.
    with TemporaryDirectory() as site:
        backend = {"class_name": "TupleFilesystemStoreBackend", "base_directory": site}
        index = {"class_name": "DefaultSiteIndexBuilder"}
        config = {"store_backend": backend, "site_index_builder": index}
        context.add_data_docs_site(
            "risklist", {"class_name": "SiteBuilder", "show_how_to_buttons": False} | config
        )
        context.build_data_docs(["risklist"])
        _copy_tree(Path(site), to)


def _copy_tree(site: Path, to: Path) -> None:
    """Contents only: a temporary folder's permissions are not those that the user wants."""
    for file in filter(Path.is_file, site.rglob("*")):
        (target := to / file.relative_to(site)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


def _suite_result(name: str, results: list[Any], run_id: object) -> object:
    import great_expectations as gx
    from great_expectations.core import (
        ExpectationSuiteValidationResult,
        ExpectationValidationResult,
    )
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    passed = sum(result["success"] for result in results)
    return ExpectationSuiteValidationResult(
        success=passed == len(results),
        suite_name=name,
        results=[
            ExpectationValidationResult(
                result["success"],
                ExpectationConfiguration(**result["expectation"]),
                result["result"],
            )
            for result in results
        ],
        statistics={
            "evaluated_expectations": len(results),
            "successful_expectations": passed,
            "unsuccessful_expectations": len(results) - passed,
            "success_percent": 100 * passed / len(results),
        },
        meta={
            "great_expectations_version": gx.__version__,
            "expectation_suite_name": name,
            "run_id": run_id,
            "active_batch_definition": {"data_asset_name": name.rpartition("_")[2]},
        },
    )
