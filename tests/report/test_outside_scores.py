from pages import sections
from studies import people

from risklist.cli import execute


def test_outside_scores_get_the_parts_that_apply(tmp_path):
    people().to_csv(source := tmp_path / "scores.csv")
    flags = ["--label=event", "--score=age", f"--report={tmp_path / 'page.html'}"]
    assert execute(["evaluate", str(source), *flags]) == 0
    assert "lift" in sections(tmp_path / "page.html")
    assert "budget" not in sections(tmp_path / "page.html")
    assert "are not risks, so they are left out here: age" in (tmp_path / "page.html").read_text()
