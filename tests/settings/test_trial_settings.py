import pytest
from studies import write_study

from risklist import SettingsError
from risklist.settings.loading import load_study

TRIAL = '[trial]\narm = "arm"\ncontrol = 0\n'


def campaign(efficacy, keys=""):
    option = f'{{ name = "call", cost = 1, efficacy = {efficacy} }}'
    return f'[[campaigns]]\nname = "c"\ncontacts = 5\n{keys}\ninterventions = [{option}]'


@pytest.mark.parametrize(
    ("data", "rest", "message"),
    [
        ("", campaign('"learnt"'), r"needs \[trial\]"),
        ("", campaign('"lernt"'), 'a number, or "learnt"'),
        ("", campaign(1.5), "less than or equal to 1"),
        ('goal = "cause"', campaign(30), "Write 30% as 0.3"),
        ("", 'correction = "none"\n' + TRIAL, "needs true risks"),
        ("", campaign(0.3, "learn = true"), "set control_share"),
        ("", TRIAL + campaign('"learnt"', "learn = true\ncontrol_share = 0.1"), "typed efficacy"),
        ('features = ["age", "Arm"]', TRIAL, "cannot also be a feature"),
        ('goal = "increase"', "", "goal cannot be"),
    ],
)
def test_a_mistake_is_named(tmp_path, data, rest, message):
    with pytest.raises(SettingsError, match=message):
        load_study(write_study(tmp_path, data=data, rest=rest))


def test_a_wanted_event_may_more_than_double(tmp_path):
    study = load_study(write_study(tmp_path, data='goal = "cause"', rest=campaign(1.5)))
    assert study.campaigns[0].interventions[0].effect == 1.5
