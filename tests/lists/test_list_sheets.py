"""A workbook's cells, as another reader sees them."""

import logging
from datetime import date, datetime

from openpyxl import load_workbook

from risklist.tasks.lists import list_sheets
from risklist.tasks.lists.list_sheets import write_workbook


def written(tmp_path, header, *lines):
    write_workbook(tmp_path / "list.xlsx", iter([header, *lines]), len(lines))
    assert [file.name for file in tmp_path.iterdir()] == ["list.xlsx"]
    return load_workbook(tmp_path / "list.xlsx").active


def test_any_text_gives_a_workbook_that_opens(tmp_path):
    kept = ["=1+1", "007", " a\r\nb\t", "<b>&amp;]]></t>", "Å😀", "</sheetData>"]
    lost = {"a\ufffeb\uffff\x00": "a\ufffdb\ufffd\ufffd", "x" * 40_000: "x" * 32_767}
    sheet = written(tmp_path, ["=n\ufffe</sheetData>"], *([text] for text in [*kept, *lost]))
    assert [cell.value for cell in sheet["A"]] == ["=n\ufffd</sheetData>", *kept, *lost.values()]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_cells_keep_their_types_and_only_a_risk_is_a_percentage(tmp_path):
    header = ["risk", "balance", "rank", "active", "day", "at"]
    line = [0.1 + 0.2, -12.5, 3, True, date(2030, 1, 2), datetime(2030, 1, 2, 12)]
    sheet = written(tmp_path, header, line, [1e-7, float("inf"), None, False, date(1, 1, 1), None])
    assert [*sheet.values][1:] == [
        (0.1 + 0.2, -12.5, 3, True, datetime(2030, 1, 2), datetime(2030, 1, 2, 12)),
        (1e-7, "inf", None, False, "0001-01-01", None),
    ]
    assert [cell.number_format for cell in sheet[2][:3]] == ["0.000000%", "General", "#,##0"]


def test_a_long_list_shows_its_progress(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(list_sheets, "PROGRESS_ROWS", 2)
    monkeypatch.setattr(list_sheets, "MEASURED_ROWS", 3)
    with caplog.at_level(logging.INFO, "risklist"):
        sheet = written(tmp_path, ["rank"], *([number] for number in range(5)))
    assert [cell.value for cell in sheet["A"]] == ["rank", *range(5)]
    assert caplog.messages == ["Wrote 2 of 5 rows", "Wrote 4 of 5 rows"]
