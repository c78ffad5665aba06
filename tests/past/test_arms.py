from risklist.tasks.past.trial_arms import arm_key


def test_spellings_of_an_arm_are_one_and_letters_stay_apart():
    assert arm_key(" No  E-Mail") == arm_key("no e-mail")
    assert arm_key("0") == arm_key("0.0") == arm_key("False")
    assert len({arm_key(name) for name in "FNTY01"}) == 6
