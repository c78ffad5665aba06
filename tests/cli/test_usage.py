import pytest

from risklist.cli import execute


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("trian study.toml", "'trian' is not a command. Did you mean 'train'?"),
        ("--verbose shw", "Did you mean 'show'?"),
        ("serve s.toml --cron=x --flow refersh", "is not a choice. Did you mean 'refresh'?"),
        ("evaluate s.csv --label y --score s --format xml", "The choices are: table, csv, json."),
        ("export study.toml", "-o/--output --to is required"),
    ],
)
def test_wrong_usage_is_named(capsys, words, message):
    with pytest.raises(SystemExit) as stop:
        execute(words.split())
    assert stop.value.code == 2
    assert message in capsys.readouterr().err


def test_the_demo_overwrites_no_ones_study(tmp_path, capsys):
    (tmp_path / "study.toml").write_text("mine")
    assert execute(["demo", str(tmp_path)]) == 2
    assert "is not the demo's" in capsys.readouterr().err
    assert (tmp_path / "study.toml").read_text() == "mine"
