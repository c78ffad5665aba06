import numpy as np
import pytest
from scipy.special import expit

from risklist.models.evaluation.measures import evaluate
from risklist.models.evaluation.metrics import skill

PEOPLE, COPIES = 6000, 5
RNG = np.random.default_rng(0)
SIGNAL = RNG.normal(size=PEOPLE)
CASES = RNG.random(PEOPLE) < expit(SIGNAL - 2.5)
RISKS = {"a": expit(SIGNAL - 2.5), "b": expit(SIGNAL + RNG.normal(size=PEOPLE) - 2.8)}


def widths(people):
    risks = {name: risk[people] for name, risk in RISKS.items()}
    options = {"pairs": [("a", "b")], "strata": [0.05, 0.2], "seed": 0, "people": people}
    found = evaluate(CASES[people], np.ones(len(people)), risks, **options)
    columns = [(found.lift_strata, "lift"), (found.lift_strata, "band_lift")]
    columns += [(found.comparisons, "lift_difference"), (found.calibration, "observed_rate")]
    return np.hstack([table[f"{name}_high"] - table[f"{name}_low"] for table, name in columns])


def test_copies_of_a_persons_row_add_no_evidence():
    once, copied = np.arange(PEOPLE), np.arange(PEOPLE).repeat(COPIES)
    np.testing.assert_allclose(widths(copied), widths(once), rtol=0.25, atol=1e-9)
    leads = [
        skill(CASES[rows], np.ones(len(rows)), RISKS["a"][rows], np.zeros(len(rows), int), rows)
        for rows in (once, copied)
    ]
    assert leads[1] == pytest.approx(leads[0])
