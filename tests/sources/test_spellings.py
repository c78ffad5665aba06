"""Ids that nearly match."""

import pandas as pd
import pytest

from risklist import CheckError, sql
from risklist.tasks.db import Workspace, connect
from risklist.tasks.sources.identity.spellings import respell_ids

UUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
PHONES = [
    ("+447012345678", "07012345678"),
    ("+44 (0)7012 345678", "07012 345678"),
    ("0033612345678", "06.12.34.56.78"),
    ("447012345678", "07012345678"),
    ("+15551234567", "(555) 123-4567"),
    ("+3541234567", "1234567"),
    ("4712345678", "12345678"),
]
OTHERS = [f"other{number}" for number in range(20)]


@pytest.fixture
def matched(tmp_path):
    def match(given, known, source="opt_outs.csv", current=()):
        def relation(ids):
            return f"(select unnest({sql.literal(ids)}::varchar[]) as id)"

        file = tmp_path / "given.parquet"
        pd.DataFrame({"entity_id": given}).to_parquet(file)
        with connect(Workspace(tmp_path)) as con:
            ids = {"known": relation(known), "current": relation(current)}
            misses = respell_ids(con, file, "entity_id", source=source, **ids)
        return misses, sorted(pd.read_parquet(file).entity_id)

    return match


@pytest.mark.parametrize(
    ("given", "known"),
    [
        ("Kari@example.org", "kari@example.org"),
        ("123", "0000123"),
        ("0000123", "123"),
        ("123.0", "123"),
        ("100,001", "100001"),
        ('="00123"', "00123"),
        ("4712345678", "+47 12 34 56 78"),
        ("AB\u200b12", "AB12"),
        ("Jose\u0301", "José"),
        (f"{{{UUID.upper()}}}", UUID.replace("-", "")),
        ("1.23457E+11", "123456789012"),
        ("1234567890123450000", "1234567890123456789"),
        ("1234567890123456789", "1234567890123450000"),
        ("1234567890123456789", "1.2345678901234568e+18"),
        ("1e+05", "100000"),
        ("1200000", "1.2e+06"),
        ("100,001.00", "100001"),
        ("100’001", "100001"),
        ("123.456.789-01", "12345678901"),
        ("Jose", "José"),
        ("A\u20131", "A-1"),
        ("<kari@example.org>", "kari@example.org"),
        ("45", "C-0045"),
        *PHONES,
        *(pair[::-1] for pair in PHONES),
        ("99; 101", "101"),
        ("101 asked by phone", "101"),
    ],
)
def test_an_id_that_was_saved_otherwise_stops_the_run_with_a_pair(matched, given, known):
    misses, _ = matched([given, "other1", "gone"], [known, *OTHERS])
    with pytest.raises(CheckError, match=r"^1 of the ids in opt_outs.csv") as refusal:
        misses.refuse_unless_chance("opt_outs.csv", "the population")
    assert f"{given!r} and {known!r}" in str(refusal.value)


@pytest.mark.parametrize(
    ("given", "known"),
    [
        (["124", "a.b@example.org", "12.5"], ["123", "ab@example.org", "125"]),
        (["123", "00123"], ["123"]),
        (["+337012345678", "+14712345678"], ["+447012345678", "+4712345678"]),
        (["0112345678", "0002345678"], ["0012345678"]),
        (["112345678"], ["12345678", "100000000"]),
        (["110000123", "910000123", "7110000123"], ["10000123"]),
        (["101234567", "+447012345678"], ["01234567", "12345678"]),
        (["45", "P46", "Ann Lee"], ["C45", "46", "Ann", "Bo Li"]),
        (["1234567890123450", "1234567890123461"], ["1234567890123456"]),
    ],
)
def test_people_who_have_left_are_no_near_misses(matched, given, known):
    assert matched(given, known) == (None, sorted(given))


def test_ids_in_which_letter_case_counts_get_only_a_warning(matched):
    misses, ids = matched(["cD"], ["aB", "Ab", "ab", "cd", "CD", "ef"])
    assert "taken for other people" in misses.refuse_unless_chance("a", "b")
    assert ids == ["cD"]


def test_our_own_spellings_match(matched):
    known = ["-aB", "ab", "=x;@y", "'=z", "100001.000000000", "123"]
    assert matched(["'-aB", "'=x;'@y", "'=z", "100001"], known) == (
        None,
        sorted({*known} - {"ab", "123"}),
    )
    assert matched(["0000123"], known, source="opt_outs.xlsx") == (None, ["123"])
    assert matched(["0000123"], ["123"], current=["0000123"]) == (None, ["123"])
