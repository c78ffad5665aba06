"""Files as people save them, through the one reader that every input uses."""

import gzip

import duckdb
import pandas as pd
import pytest

from risklist import SettingsError
from risklist.settings.study import ReadOptions
from risklist.tasks.db import Workspace, connect
from risklist.tasks.sources.ids import entity_id
from risklist.tasks.sources.labels import read_labels
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.tables import fix_rows
from risklist.tasks.sources.types.columns import read_columns

CLEAN = "id,bmi,town\n007,27.5,Tromsø\n8,,Bodø\n9,1031.25,Tromsø\n"
READ = {"bmi": [27.5, None, 1031.25], "town": ["Tromsø", "Bodø", "Tromsø"]}
PLAIN_ROWS = "".join(f"{number},{number % 50}\n" for number in range(1000, 31_000))


@pytest.fixture
def opened(tmp_path):
    def open_(content, name="data.csv", database=None, **options):
        if content is not None:
            data = content.encode() if isinstance(content, str) else content
            (tmp_path / name).write_bytes(data)
        workspace = Workspace(tmp_path, tmp_path, database)
        return fix_rows(workspace, locate(workspace, name, ReadOptions(**options), ["id"]))

    return open_


def cells(source, reading):
    with connect(source.workspace) as con:
        order = "order by risklist_part, risklist_position"
        return [
            row[0] for row in con.sql(f"select {reading} from {source.relation} {order}").fetchall()
        ]


def read(source, **kinds):
    names = {name: kinds.get(name) for name in source.location.types if name != "id"}
    with connect(source.workspace) as con:
        columns = read_columns(con, source, names)
    return {name: cells(source, column.reading) for name, column in columns.items()}


def column(*values):
    return "id,x\n" + "".join(f'{number},"{value}"\n' for number, value in enumerate(values))


@pytest.mark.parametrize("before", ["", PLAIN_ROWS], ids=["first", "late"])
def test_ids_are_kept_as_typed(opened, before):
    ids = ["00123", "123", "1E5", "100000", "12345678901234567890", "12345678901234567891"]
    source = opened("id,x\n" + before + "".join(f"{own},1\n" for own in ids))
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
    (["1,234.50", "2.5", "3"], "1,234.50", {"strip": [","]}, [1234.5, 2.5, 3]),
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
        ("id,x,X\n1,2,3\n", "two columns named"),
        (",".join(["id", *map(str, range(2000))]), "2,001 columns; the limit is 2,000"),
    ],
    ids=["empty", "ragged", "totals", "twice", "wide"],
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
