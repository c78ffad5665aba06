import traceback

import pytest

from risklist.errors import CheckError, RisklistError, SettingsError
from risklist.settings.study import ReadOptions
from risklist.tasks.db import Workspace
from risklist.tasks.runs.redaction import (
    public_message,
    redacted,
    with_real_errors,
    with_stand_in_errors,
)
from risklist.tasks.sources.locations import locate


@pytest.mark.parametrize("value", ["Zed", "O'Zed", 'a "Zed" b', "'Zed\" ' Zed", "Zed\\", "a\nZed"])
def test_what_is_quoted_goes_and_the_rest_stays(value):
    said = f"The study's column age has {value!r} and {value!r}; the rows' ids do not."
    assert redacted(said) == "The study's column age has '…' and '…'; the rows' ids do not."


def test_the_first_row_of_a_file_with_no_header_does_not_reach_prefect(tmp_path):
    (tmp_path / "today.csv").write_text("17,Zed,61\n18,Amy,40\n")
    location = locate(Workspace(tmp_path), "today.csv", ReadOptions())
    with pytest.raises(SettingsError, match="Zed") as refusal:
        location.require("id", "data.id")
    assert "today.csv has no such column" in public_message(refusal.value)
    assert "Zed" not in public_message(refusal.value)


def ours(value):
    raise CheckError(f"age has {value!r}.")


def a_librarys(value):
    raise ValueError(f"cannot convert {value}")


def ours_around_a_librarys(value):
    try:
        a_librarys(value)
    except ValueError as error:
        raise RisklistError(f"The fit failed: {error}") from None


@pytest.mark.parametrize("fail", [ours, a_librarys, ours_around_a_librarys])
def test_prefect_gets_no_value_and_the_caller_gets_the_real_error(fail):
    value, guarded = "Zed", with_stand_in_errors(with_stand_in_errors(fail))
    with pytest.raises(RisklistError) as public:
        guarded(value)
    assert value not in "".join(traceback.format_exception(public.value))
    assert public.value.__context__ is None
    with pytest.raises((RisklistError, ValueError), match=value):
        with_real_errors(lambda: guarded(value))
