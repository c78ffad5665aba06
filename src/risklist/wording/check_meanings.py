"""What each built-in check means, for someone who reads it in Great Expectations."""

CHECK_MEANINGS = {
    "prevalence": "The share of history's known labels that are cases",
    "prevalence_drift": "The factor by which the rate of cases has moved since the last training",
    "recent_events": "The fewest events that the last periods should have, over those they have",
    "history_rows": "The number of rows of history",
    "history_times_present": "The number of rows of history with no time",
    "history_person_named": "Whether data.person names the person who repeats (1 for yes)",
    "label_values": "The number of different labels",
    "positive_label_known": "Whether it is clear which label is a case (1 for yes)",
    "enough_cases": "The number of cases in history",
    "enough_controls": "The number of controls in history",
    "sample_rate": "The share of the training sample that is cases",
    "population_rows": "The number of rows to score",
    "population_features": "The number of the model's features that the population lacks",
    "population_size": "The factor by which the population's size has moved since the last scoring",
    "missing_share": "The change since training in a feature's share of missing values",
    "unseen_categories": "The rise since training in a feature's share of unknown categories",
    "distribution": "The distance of a feature's distribution from that in training",
    "stalled_events": "The silence at the end of an event table, over its longest usual gap",
    "risks_present": "The number of people who got no risk",
    "mean_risk": "The factor between the mean risk and the population's rate",
}
ENDINGS = {
    "_ids_present": "The number of rows of {} with no id",
    "_ids_unique": "The number of rows of {} that repeat an id",
    "_persons_present": "The number of rows of {} with no person",
}


def check_meaning(kind: str, expected: str) -> str:
    general = [
        text.format(kind.removesuffix(end)) for end, text in ENDINGS.items() if kind.endswith(end)
    ]
    meaning = CHECK_MEANINGS.get(kind) or next(iter(general), kind.replace("_", " ").capitalize())
    return f"{meaning} must be {expected}."
