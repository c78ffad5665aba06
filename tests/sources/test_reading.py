"""Files as people save them, through the one reader that every input uses."""

import gzip

import duckdb
import pandas as pd
import pytest
from openpyxl import Workbook
from readings import cells, column, read

from risklist import RisklistError, SettingsError
from risklist.settings.study import ReadOptions
from risklist.tasks.db import Workspace, connect
from risklist.tasks.past.labels import read_labels
from risklist.tasks.sources.identity.ids import entity_id
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.tables import fix_rows

CLEAN = "id,bmi,town\n007,27.5,Tromsø\n8,,Bodø\n9,1031.25,Tromsø\n"
READ = {"bmi": [27.5, None, 1031.25], "town": ["Tromsø", "Bodø", "Tromsø"]}
PLAIN_ROWS = "".join(f"{number},{number % 50}\n" for number in range(1000, 31_000))


@pytest.mark.parametrize("before", ["", PLAIN_ROWS], ids=["first", "late"])
def test_ids_are_kept_as_typed(opened, before):
    ids = ["00123", "123", "1E5", "100000", "12345678901234567890", "12345678901234567891"]
    source = opened("id,x\n" + before + "".join(f"{typed},1\n" for typed in ids))
    assert cells(source, entity_id(source, "id"))[-6:] == ids


def test_a_late_decimal_is_not_rounded(opened):
    assert read(opened(f"id,x\n{PLAIN_ROWS}1,0.4\n"))["x"][-2:] == [49, 0.4]


def test_declared_codes_stay_apart(opened):
    assert read(opened(column("250.10", "250.1")), x="category")["x"] == ["250.10", "250.1"]


def test_each_way_to_write_yes_is_a_case(opened):
    source = opened(column("Yes", " yes", "TRUE", "1.0", "No", "0", "false", "", "NA"))
    with connect(source.workspace) as con:
        labels = read_labels(con, source, "x", None)
    assert cells(source, labels.is_case) == [True] * 4 + [False] * 3 + [None] * 2


def test_missing_marks_among_numbers_are_missing(opened):
    found = read(opened(column("1.5", "NA", "N/A", "NULL", "?", "", " ", "2")))
    assert found["x"] == [1.5, *[None] * 6, 2]


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "empty rows": CLEAN.replace("\n8", "\n\n,,\n8") + ",,\n\n",
    "title": "Members, March\n\n" + CLEAN,
    "spaces": CLEAN.replace(",", ", "),
    "all at once": ("\ufeffMembers;;\n;;\n" + CLEAN.replace(",", ";").replace(".", ",")).replace(
        "\n", "\r\n"
    ),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("name", ["data.csv", "data.csv.gz"])
def test_a_saved_file_reads_as_the_clean_one(opened, form, name):
    data = SAVED[form].encode()
    source = opened(gzip.compress(data) if name.endswith(".gz") else data, name)
    assert read(source) == READ
    assert cells(source, entity_id(source, "id")) == ["007", "8", "9"]


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize(
    "line",
    [" 1,a b", "1 ,a b", "1, a b", "1,a b ", '1,"a b\n"', '1," a b"', '1,"\ta b"', "1,a b\u00a0"],
)
def test_the_only_outer_blank_in_a_file_is_trimmed(opened, line, delimiter):
    source = opened(f"id,x\n2,c d\n{line}".replace(",", delimiter))
    assert cells(source, "(id, x)") == [("2", "c d"), ("1", "a b")]


def test_a_workbook_reads_as_the_clean_file(opened, tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame({"id": ["007", 8, 9]} | READ).to_excel(book, index=False, startrow=2)
    source = opened(None, "data.xlsx")
    assert read(source) == READ
    assert cells(source, entity_id(source, "id")) == ["007", "8", "9"]
    with pytest.raises(SettingsError, match="Did you mean 'Sheet1'"):
        opened(None, "data.xlsx", sheet="Shet1")


DAY = pd.Timestamp
DOUBTFUL = [
    (["1,234", "2", "3"], "1,234", {"strip": [","]}, [1234, 2, 3]),
    (["12%", "2", "3"], "12%", {"strip": ["%"]}, [12, 2, 3]),
    (["unknown", "2", "3"], "unknown", {"missing": ["unknown"]}, [None, 2, 3]),
    (["1,234", "2", "3"], "1,234", {"decimal": ","}, [1.234, 2, 3]),
    (["01/02/2024"], "01/02/2024", {"date_format": "%d/%m/%Y"}, [DAY("2024-02-01")]),
]


@pytest.mark.parametrize(("values", "quoted", "options", "expected"), DOUBTFUL)
def test_a_doubtful_value_names_the_setting_that_mends_it(
    opened, values, quoted, options, expected
):
    with pytest.raises(
        SettingsError, match=rf"^x in data.csv has '{quoted}'.*read\.{min(options)}"
    ):
        read(opened(column(*values)))
    assert read(opened(column(*values), **options))["x"] == expected


ONE_WAY = {
    "commas": (["2,985.90", "12.5", "1,000"], [2985.9, 12.5, 1000]),
    "points": (["2.985,90", "12,5", "1.000"], [2985.9, 12.5, 1000]),
    "millions": (["1,234,567", "1,000", "7"], [1_234_567, 1000, 7]),
    "lakhs": (["12,34,567.5", "3"], [1_234_567.5, 3]),
    "spaces": (["1\u202f234,5", "2 000", "7"], [1234.5, 2000, 7]),
    "apostrophes": (["1'234.50", "3"], [1234.5, 3]),
    "currency": (["$1,234.50", "-$2.25", "NA", "3"], [1234.5, -2.25, None, 3]),
    "accounts": (["(1,234.50)", "($2.25)", "4.5-", "-", "3"], [-1234.5, -2.25, -4.5, None, 3]),
    "tagged": ([".a", ".Z", "._", ".5"], [None, None, None, 0.5]),
    "SAS": (["05JAN2021", "13feb1999"], [DAY("2021-01-05"), DAY("1999-02-13")]),
    "SAS time": (["05JAN21:13:45:10.5"], [DAY("2021-01-05 13:45:10.5")]),
    "Stata time": (["05jan2021 13:45:10"], [DAY("2021-01-05 13:45:10")]),
    "named": (["January 5 2021", "Feb 13 1999"], [DAY("2021-01-05"), DAY("1999-02-13")]),
    "months": (["Jan 2021", "February 1999"], [DAY("2021-01-01"), DAY("1999-02-01")]),
}


@pytest.mark.parametrize("form", ONE_WAY)
def test_what_can_be_read_only_one_way_is_read(opened, form):
    values, expected = ONE_WAY[form]
    assert read(opened(column(*values)))["x"] == expected


def test_two_currencies_are_not_compared_unasked(opened):
    with pytest.raises(SettingsError, match=r'\$ and €.*read\.strip = \["\$", "€"\]'):
        read(opened(column("$2.50", "€3.50")))
    assert read(opened(column("$2.50", "€3.50"), strip=["$", "€"]))["x"] == [2.5, 3.5]


def test_both_decimal_marks_in_a_column_are_refused(opened):
    with pytest.raises(SettingsError, match="decimal mark"):
        read(opened(column("1,234.5", "2.5", "1.234,5")))


def test_dates_of_an_unknown_form_name_the_setting_that_reads_them(opened):
    days = pd.date_range("2021-01-01", periods=60)
    text, warnings = column(*days.strftime("%A %d %B %Y")), []
    read(opened(text), warnings.append)
    assert "looks like a date. If it is one, set read.date_format" in warnings[0]
    assert read(opened(text, date_format="%A %d %B %Y"))["x"] == list(days)


def test_quotes_after_a_backslash_name_their_setting(opened):
    text = 'id,x\n1,"The \\"gold\\" plan, yearly"\n2,"a\\\\b"\n'
    with pytest.raises(SettingsError, match=r'line 2 .*read\.escape = "\\\\"'):
        opened(text)
    assert read(opened(text, escape="\\"))["x"] == ['The "gold" plan, yearly', "a\\b"]


@pytest.mark.parametrize("row", [5, 500])
def test_a_long_cell_is_read_or_refused_alike_wherever_it_is(opened, row):
    def with_cell(size):
        return column(*["a"] * row, "b" * size, "c")

    assert len(read(opened(with_cell(140_000)))["x"][row]) == 140_000
    with pytest.raises(SettingsError, match=rf"line {row + 2} is longer than the limit"):
        opened(with_cell(3_000_000))


def test_a_workbooks_codes_are_read_as_they_are_shown(opened, tmp_path):
    book = Workbook()
    book.active.append(["id", "x"])
    shown = {"0000000": 123, "000\\-00\\-0000": 1234567, '"C"000': 45678, "0": 7, "#,##0.00": 8}
    shown["0000_);@"] = 9
    for row, (form, number) in enumerate(shown.items(), 2):
        book.active.cell(row, 1, number).number_format = form
        book.active.cell(row, 2, 1.234).number_format = "00"
    book.save(tmp_path / "data.xlsx")
    source = opened(None, "data.xlsx")
    assert cells(source, source.entity_id) == ["0000123", "001-23-4567", "C45678", "7", "8", "0009"]
    assert read(source)["x"] == [1.234] * 6


def test_one_date_that_shows_the_order_settles_the_rest(opened):
    found = read(opened(column("01/02/2024", "13/02/2024")))
    assert found["x"] == [DAY("2024-02-01"), DAY("2024-02-13")]


def test_other_encodings_are_named_and_never_guessed(opened):
    with pytest.raises(SettingsError, match=r"line 2: town has 'Troms.*read\.encoding"):
        opened(CLEAN.encode("cp1252"))
    for encoding in ("cp1252", "utf-16"):
        assert read(opened(CLEAN.encode(encoding), encoding=encoding)) == READ


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (CLEAN + "10,1,Oslo,extra\n", "line 5 does not have the header's 3 cells"),
        (CLEAN + "Total,1058.75,\n", "ends with a row of totals"),
        (CLEAN + "10,2", "cut off. .* Or remove line 5"),
        (CLEAN + '10,2,"Trom', "cut off"),
        (f'id,x\n{PLAIN_ROWS}1,"2', "cut off"),
        (CLEAN + '10,2,"Trom\n', "never closed. Inside a quoted cell, write it twice.$"),
        (b"\x00" * 12 + b"\xc2\xea\x81\x60", "not a text file, and its format is not read"),
        ("id,x,X\n1,2,3\n", "two columns named"),
        (",".join(["id", *map(str, range(2000))]), "2,001 columns; the limit is 2,000"),
    ],
    ids=[
        "empty",
        "ragged",
        "totals",
        "cut",
        "cut quote",
        "cut late",
        "quote",
        "binary",
        "twice",
        "wide",
    ],
)
def test_a_broken_file_is_refused_with_its_cause(opened, text, message):
    with pytest.raises(SettingsError, match=message):
        opened(text)


@pytest.mark.parametrize(
    "source",
    [
        "drop table members",
        "select * from members; delete from members",
        "with gone as (select 1) delete from members",
        "copy members to 'out.csv'",
        "/* select */ update members set id = 2",
    ],
)
def test_anything_but_one_select_is_refused_and_changes_nothing(opened, tmp_path, source):
    database = tmp_path / "warehouse.duckdb"
    with duckdb.connect(database) as con:
        con.execute("create table members as select 1 as id")
    before = database.read_bytes()
    with pytest.raises(SettingsError, match=r"single SELECT|no file"):
        opened(None, source, database)
    assert [file.name for file in tmp_path.iterdir()] == [database.name]
    assert database.read_bytes() == before


@pytest.mark.parametrize("name", ["data.dta", "data.sas7bdat", "data.sav"])
def test_a_statistics_packages_file_is_said_not_to_be_read(opened, name):
    with pytest.raises(SettingsError, match="files are not read"):
        opened(b"\xc2\xea", name)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Kari,abc", "x has 'abc'.*sample_size = -1"),
        ("Kari,2,3", "it does not have the header's 2"),
    ],
)
def test_a_query_names_the_line_and_the_cause_in_its_file(opened, tmp_path, line, message):
    (tmp_path / "m.csv").write_text(f"id,x\nOla,1\n{PLAIN_ROWS}{line}\n")
    with pytest.raises(RisklistError, match=f"m.csv, line 30,003: {message}") as refusal:
        opened(None, "select * from 'm.csv'")
    assert "Kari" not in str(refusal.value)


def test_long_notes_are_read_in_little_memory(tmp_path):
    lines = "select i as id, repeat(md5(i::text), 64) as note from range(60000) as t(i)"
    duckdb.sql(lines).to_csv(str(tmp_path / "data.csv"))
    workspace = Workspace(tmp_path, tmp_path, memory_limit="160MB", threads=1)
    table = fix_rows(workspace, locate(workspace, "data.csv", ReadOptions()))
    assert table.row_count == 60_000
