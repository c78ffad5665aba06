import duckdb
import pytest
from studies import CAMPAIGN, write_study

from risklist.cli import execute
from risklist.settings.loading import load_study

MANY = ", ".join(f'{{ name = "m{number}", estimator = "logistic" }}' for number in range(21))
MISTAKES = {
    "column": ('"event"', '"evnt"', "Did you mean 'event'?"),
    "table": ("history.parquet", "membrs", "Did you mean 'members'?"),
    "file": ("history.parquet", "histroy.parquet", "Did you mean 'history.parquet'?"),
    "key": ("label =", "lable =", "data.lable is not a setting. Did you mean 'label'?"),
    "misplaced key": ("label =", "seed = 1\nlabel =", "belongs at the top of the file"),
    "choice": ("candidates", 'correction = "shfit"\ncandidates', "Did you mean 'shift'?"),
    "share": ("reach = 0.3", "reach = 30", "Write 30% as 0.3."),
    "budget": ("200", "-200", "budget is -200, but should be greater than or equal to 0"),
    "no bound": ("budget = 200", "", "a campaign needs a bound"),
    "curly quotes": ('"event"', "“event”", "straight quotes"),
    "candidates": ('"logistic"', MANY, "has 21 items; the limit is 20"),
    "strata": ("[model]", f"[scoring]\nstrata = {[0.5] * 1001}\n[model]", "the limit is 1,000"),
}


@pytest.fixture
def study(tmp_path):
    with duckdb.connect(tmp_path / "warehouse.duckdb") as con:
        con.execute("create table members (id int)")
    return write_study(tmp_path, rest=CAMPAIGN, top='database = "warehouse.duckdb"')


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_fix_before_prefect_starts(study, capsys, mistake):
    right, wrong, message = MISTAKES[mistake]
    study.write_text(study.read_text().replace(right, wrong), encoding="utf-8")
    assert execute(["run", str(study)]) == 2
    said = capsys.readouterr().err
    assert message in said
    assert "Prefect" not in said
    assert not study.with_name("results.duckdb").exists()


def test_all_mistakes_are_reported_together(study, capsys):
    study.write_text(study.read_text().replace("200", "-200").replace("id =", "ids ="))
    assert execute(["run", str(study)]) == 2
    assert "has 2 mistakes" in capsys.readouterr().err


def test_a_study_saved_on_windows_is_the_same_study(study):
    clean = load_study(study)
    study.write_text(study.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load_study(study) == clean
