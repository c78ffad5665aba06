"""Workbooks as programs other than Excel write them."""

from datetime import datetime
from io import BytesIO
from zipfile import ZipFile

import pytest
from openpyxl import Workbook
from readings import cells, read

from risklist import SettingsError
from risklist.settings.study import ReadOptions
from risklist.tasks.sources.files.layouts import find_layout


def workbook(rows, changes=()):
    """Its bytes, after replacing some in its XML."""
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(saved := BytesIO())
    with ZipFile(saved) as parts, ZipFile(changed := BytesIO(), "w") as copy:
        for name in parts.namelist():
            text = parts.read(name).decode().replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
            for old, new in dict(changes).items():
                text = text.replace(old, new)
            copy.writestr(name, text)
    return changed.getvalue()


SUMS = [["id", "x"], [1, 5], [2, "=1+1"], [3, "=1-1"]]


@pytest.mark.parametrize("changes", [{}, {"<v></v>": "<v>0</v>"}], ids=["nothing", "zeros"])
def test_a_formula_that_was_never_worked_out_is_refused(opened, changes):
    with pytest.raises(SettingsError, match=r"no stored value for 2 of its formulas.* B3"):
        opened(workbook(SUMS, changes), "data.xlsx")


def test_a_formula_gives_its_stored_value(opened):
    stored = {"1+1</f><v>": "1+1</f><v>2", "1-1</f><v>": "1-1</f><v>0"}
    assert read(opened(workbook(SUMS, stored), "data.xlsx"))["x"] == [5, 2, 0]
    empty = {'<c r="B3">': '<c r="B3" t="str">', '<c r="B4">': '<c r="B4" t="str">'}
    assert read(opened(workbook(SUMS, empty), "data.xlsx"))["x"] == [5, None, None]
    assert read(opened(workbook([["=today()"], *SUMS[:2]]), "data.xlsx"))["x"] == [5]


def test_an_escaped_line_end_is_a_line_end(opened):
    rows = [["id_x000D_", "x"], ["A1_x000D_", "two_x000D_\nlines"], ["A_x0041_", "gold_x000d_"]]
    source = opened(workbook(rows), "data.xlsx")
    assert cells(source, source.entity_id) == ["A1", "A_x0041_"]
    assert read(source) == {"x": ["two\nlines", "gold"]}


def test_call_results_are_found_beside_a_sheet_of_notes(tmp_path):
    book = Workbook()
    book.active.append(["Fill in the second sheet"])
    book.create_sheet("Calls").append(["id", "status"])
    book.save(file := tmp_path / "calls.xlsx")
    assert find_layout(file, ReadOptions(), ["id", "entity_id", "status"]).sheet == "Calls"
    # The other sheet of an exclusion list may hold ids with no header.
    with pytest.raises(SettingsError, match=r"Set read\.sheet"):
        find_layout(file, ReadOptions(), ["id", "entity_id"])


def test_a_strict_workbook_reads_as_a_usual_one(opened):
    strict = {
        f"http://schemas.openxmlformats.org/{part}/2006/": f"http://purl.oclc.org/ooxml/{part}/"
        for part in ("spreadsheetml", "officeDocument", "drawingml")
    }
    strict |= {
        "<workbook ": '<workbook conformance="strict" ',
        't="n"><v>45322</v>': 't="d"><v>2024-01-31</v>',
    }
    rows = [["id", "town", "day"], [1, "Bodø", datetime(2024, 1, 31)]]
    found = read(opened(workbook(rows, strict), "data.xlsx"))
    assert found == {"town": ["Bodø"], "day": [datetime(2024, 1, 31)]}
