"""Time zones, Unix times and several formats in one column."""

import pandas as pd
import pytest
from readings import column, read

from risklist import SettingsError

DAY = pd.Timestamp
ZONES = ["PST", "PDT", "BST", "IST", "ET", "ChST", "pst", "MESZ", "Pacific Standard Time"]
ZONES += ["GMT-0800 (Pacific Standard Time)", "(CEST)"]


@pytest.mark.parametrize(
    ("written", "form"),
    [
        ("2024-03-13 23:30:00", None),
        ("13/03/2024 23:30", None),
        ("3/13/2024 11:30 PM", None),
        ("13/03/2024 23:30", "%d/%m/%Y"),
        ("Wed 13 Mar 2024 23:30:00", "%a %d %b %Y %H:%M:%S %Z"),
    ],
)
def test_no_time_zone_moves_a_time(opened, written, form):
    source = opened(column(*(f"{written} {zone}" for zone in ZONES)), date_format=form)
    assert read(source)["x"] == [DAY("2024-03-13 23:30")] * len(ZONES)


def test_a_query_does_not_guess_a_time_zone_and_its_advice_works(opened, tmp_path):
    (tmp_path / "m.csv").write_text("id,x\n1,2024-06-01 01:30:00 BST\n")
    with pytest.raises(SettingsError, match="would guess which time zone") as refusal:
        opened(None, "select * from 'm.csv'")
    advised = str(refusal.value).rpartition("text: ")[2].rstrip(".")
    assert read(opened(None, f"select * from {advised}"))["x"] == [DAY("2024-06-01 01:30")]
    with pytest.raises(SettingsError, match="would guess which time zone"):
        opened(None, "from 'm.csv'")
    assert read(opened(None, "select id as n from 'm.csv'")) == {"n": [1]}
    (tmp_path / "m.csv").write_text("id,x\n1,2024-06-01 01:30:00 UTC\n")
    assert read(opened(None, "select * from 'm.csv'"))["x"] == [DAY("2024-06-01 01:30")]


@pytest.mark.parametrize(("form", "zeros"), [("%s", ""), ("%s%g", "000")])
def test_unix_times_are_read_when_the_study_says_so(opened, tmp_path, form, zeros):
    seconds = [1711800000, 1710288000, 86400]
    expected = list(pd.to_datetime(seconds, unit="s"))
    text = "id,x,spend\n" + "".join(f"1,{second}{zeros},25\n" for second in seconds)
    assert read(opened(text, date_format=form)) == {"x": expected, "spend": [25] * 3}
    with pytest.raises(SettingsError, match=f'since 1970, set read.date_format = "{form}"'):
        read(opened(text), x="date")
    with pytest.raises(SettingsError, match=r"spend in data\.csv has '25'"):
        read(opened(text, date_format=form), spend="date")
    pd.read_csv(tmp_path / "data.csv").to_parquet(tmp_path / "data.parquet")
    assert read(opened(None, "data.parquet", date_format=form), x="date")["x"] == expected


def test_a_column_may_have_several_formats_that_never_disagree(opened):
    text = column("28-03-2024", "2/3/2024", "2/3/24 10:00", "2024-01-05")
    found = read(opened(text, date_format=["%d-%m-%Y", "%d/%m/%Y", "%d/%m/%y"]))["x"]
    assert found == [*map(DAY, ["2024-03-28", "2024-03-02", "2024-03-02 10:00", "2024-01-05"])]
    with pytest.raises(SettingsError, match="may list several formats"):
        read(opened(text))
    with pytest.raises(SettingsError, match="'2/3/2024', which fits two formats"):
        read(opened(column("13/3/2024", "2/3/2024"), date_format=["%d/%m/%Y", "%m/%d/%Y"]))


@pytest.mark.parametrize(
    ("cells", "forms"),
    [
        (["13/03/2024", "45123"], ["%d/%m/%Y", "%s"]),
        (["13/03/2024", "1711800000", "45123"], ["%d/%m/%Y", "%s"]),
        (["2024-03-13", "1711800000", "45123"], "%s"),
        (["1711800000000", "1711800001"], "%s%g"),
    ],
)
def test_a_stray_number_is_not_taken_for_a_day_in_1970(opened, cells, forms):
    with pytest.raises(SettingsError, match=f"'{cells[-1]}', which is not a date"):
        read(opened(column(*cells), date_format=forms), x="date")


def test_unix_times_may_be_listed_with_other_formats(opened):
    text = "id,both,day,born,phone\n1,1711800000,20240330,1711800000,0712345678\n"
    text += "2,1711800000000,20240331,-86400,0712345679\n"
    assert read(opened(text, date_format=["%Y%m%d", "%s", "%s%g"]), born="date") == {
        "both": [DAY("2024-03-30 12:00")] * 2,
        "day": [DAY("2024-03-30"), DAY("2024-03-31")],
        "born": [DAY("2024-03-30 12:00"), DAY("1969-12-31")],
        "phone": ["0712345678", "0712345679"],
    }


def test_a_spreadsheets_day_number_is_named(opened):
    with pytest.raises(SettingsError, match=r"'45123'.*format the column as dates"):
        read(opened(column("2024-01-05", "2024-01-06", "45123")))
