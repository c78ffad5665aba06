import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics

from risklist.models import calibration_table, risk_metrics, threshold_metrics

rng = np.random.default_rng(0)
LOGITS = rng.normal(-2, 1.2, 20_000).round(1)
RISKS = expit(LOGITS)
LABELS = rng.random(20_000) < RISKS
WEIGHTS = rng.integers(1, 4, 20_000)
REPEATED = LABELS.repeat(WEIGHTS), RISKS.repeat(WEIGHTS)


def test_weighted_metrics_equal_scikit_learns_on_repeated_rows():
    ours = risk_metrics(LABELS, RISKS, sample_weight=WEIGHTS)
    del ours["calibration_slope"]
    assert ours == pytest.approx(
        {
            "roc_auc": metrics.roc_auc_score(*REPEATED),
            "average_precision": metrics.average_precision_score(*REPEATED),
            "log_loss": metrics.log_loss(*REPEATED),
            "brier_score": metrics.brier_score_loss(*REPEATED),
            "observed_expected": REPEATED[0].sum() / REPEATED[1].sum(),
        }
    )


def test_weighted_threshold_metrics_equal_scikit_learns_on_repeated_rows():
    labels, called = REPEATED[0], REPEATED[1] >= 0.5
    (tn, fp), (fn, tp) = metrics.confusion_matrix(labels, called)
    assert threshold_metrics(LABELS, RISKS, sample_weight=WEIGHTS) == pytest.approx(
        {
            "true_positives": tp,
            "false_positives": fp,
            "false_negatives": fn,
            "true_negatives": tn,
            "accuracy": metrics.accuracy_score(labels, called),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, called),
            "precision": metrics.precision_score(labels, called),
            "recall": metrics.recall_score(labels, called),
            "specificity": metrics.recall_score(~labels, ~called),
            "f1": metrics.f1_score(labels, called),
        }
    )


@pytest.mark.parametrize("stretch", [0.5, 1, 2])
def test_stretched_logits_divide_the_calibration_slope(stretch):
    slope = risk_metrics(LABELS, expit(stretch * LOGITS))["calibration_slope"]
    assert slope == pytest.approx(1 / stretch, rel=0.05)


def test_scores_that_are_no_risks_get_only_ranking_metrics():
    assert set(risk_metrics(LABELS, LOGITS)) == {"roc_auc", "average_precision"}


def test_calibration_bins_divide_the_rows():
    table = calibration_table(LABELS, RISKS, sample_weight=WEIGHTS)
    labels, risks = REPEATED
    assert table["people"].sum() == len(labels)
    for row in table.itertuples():
        in_bin = (risks >= row.min_risk) & (risks <= row.max_risk)
        expected = (in_bin.sum(), risks[in_bin].mean(), labels[in_bin].mean())
        assert (row.people, row.mean_risk, row.observed_rate) == pytest.approx(expected)


def test_true_risks_lie_within_the_calibration_intervals():
    table = calibration_table(LABELS, RISKS, sample_weight=WEIGHTS)
    inside = table["mean_risk"].between(table["observed_rate_low"], table["observed_rate_high"])
    assert inside.sum() >= len(table) - 2
