"""What a campaign's control arms have measured of each intervention."""

from datetime import date, timedelta

from risklist import sql
from risklist.models.campaigns.effects import ARMS, Trial
from risklist.settings.study import Settings
from risklist.tasks.store.results_file import lookup


def measured_lists(study: Settings, campaign: str, as_of: date | None) -> dict[str, list[Trial]]:
    """By intervention. With `as_of`, only the lists whose horizon had passed on that day."""
    last = as_of - timedelta(days=max(study.data.horizon_days, 1)) if as_of else date.max
    found: dict[str, list[Trial]] = {}
    for row in lookup(study, sql.load("store/control_arms"), campaign=campaign, day=last):
        found.setdefault(row["intervention"], []).append(Trial(**{key: row[key] for key in ARMS}))
    return found
