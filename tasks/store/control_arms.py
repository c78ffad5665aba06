"""What a campaign's control arms have measured of each intervention."""

from collections.abc import Callable
from datetime import date

from risklist import sql
from risklist.models.campaigns.arm_comparison import ARMS, ArmCounts
from risklist.settings.study import Settings
from risklist.tasks.past.event import Event
from risklist.tasks.store.results_file import lookup
from risklist.wording import outcomes_of_other_event


def measured_lists(
    study: Settings, campaign: str, as_of: date | None, warn: Callable[[str], None]
) -> dict[str, list[ArmCounts]]:
    """By intervention. With `as_of`, only the lists whose horizon had passed on that day."""
    event = Event.of(study)
    last = event.last_known(as_of) if as_of else date.max
    found: dict[str, list[ArmCounts]] = {}
    for row in lookup(study, sql.load("store/control_arms"), campaign=campaign, day=last):
        if (measured := Event.of_run(row["settings"])) != event:
            # It may be the opposite event, whose effect has the opposite sign.
            warn(outcomes_of_other_event(campaign, measured.label))
            continue
        found.setdefault(row["intervention"], []).append(
            ArmCounts(**{key: row[key] for key in ARMS})
        )
    return found
