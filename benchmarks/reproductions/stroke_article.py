"""The test set of "The lens matters", through `risklist evaluate`."""

import json

from reproductions.product import risklist, show

MODELS = ("original", "oversampled", "smote")
# People, then the strokes that each model finds.
PUBLISHED = {
    0.01: (139, 7, 13, 7),
    0.03: (416, 32, 31, 24),
    0.05: (692, 55, 49, 34),
    0.2: (2768, 144, 139, 112),
    0.5: (6920, 192, 191, 191),
}
PUBLISHED_AUC = [0.8400, 0.8338, 0.7857]
PUBLISHED_PREVENTED = 2.88
CAMPAIGN = ("--budget", 832, "--cost", 2, "--reach", 0.3, "--efficacy", 0.3)


def published_table(data):
    asked = ("--label", "stroke", "--score", *MODELS, "--top", *PUBLISHED, *CAMPAIGN)
    file = data / "stroke_article_scores.csv"
    found = json.loads(risklist("evaluate", file, *asked, "--format", "json"))
    strata = {(row["top_fraction"], row["model"]): row for row in found["lift_strata"]}
    ours = {
        top: (strata[top, MODELS[0]]["people"], *(strata[top, m]["events"] for m in MODELS))
        for top in PUBLISHED
    }
    rows = [(f"{top:.0%}", *figures, figures == PUBLISHED[top]) for top, figures in ours.items()]
    show(rows, ["top", "people", *MODELS, "as published"], digits=0)
    aucs = [round(found["metrics"][model]["roc_auc"], 4) for model in MODELS]
    prevented = round(found["budgets"][0]["events_prevented"], 9)
    (close_call,) = (
        row
        for row in found["comparisons"]
        if (row["model"], row["other"], row["top_fraction"]) == (*MODELS[:2], 0.03)
    )
    print(f"ROC AUC: {aucs}; published: {PUBLISHED_AUC}")
    print(f"Strokes prevented: {prevented}; published: {PUBLISHED_PREVENTED}")
    print(close_call["verdict"])
    published = (PUBLISHED, PUBLISHED_AUC, PUBLISHED_PREVENTED)
    return (ours, aucs, prevented) == published and close_call["is_noise"]
