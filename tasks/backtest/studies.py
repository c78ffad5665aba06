"""Which studies can be replayed, and under what settings."""

from risklist.errors import SettingsError
from risklist.settings.study import Drift, Settings
from risklist.tasks.past.opening import open_past

MODEL, RANDOM = "model", "random"


def require_replayable(study: Settings, *, top: int, retrain_every: int | None) -> None:
    for option, given in (("--top", top), ("--retrain-every", retrain_every)):
        if given is not None and given < 1:
            raise SettingsError(f"{option} is {given}; expected 1 or more.")
    if not open_past(study).is_dated:
        raise SettingsError(
            "A backtest replays past days, and this study has none. Set data.time, or build its "
            "history with a [timeline]."
        )
    if study.trial:
        raise SettingsError(
            "A backtest counts the events on past lists, and in a trial the arms have changed "
            "those. `risklist train` measures the trial's lists on held-out rows instead."
        )
    if study.data.population_rate:
        raise SettingsError(
            "data.population_rate says that history is a sample, so a list cannot be drawn from it."
        )
    if taken := [c.name for c in study.model.candidates if c.rank_by and c.name in (MODEL, RANDOM)]:
        raise SettingsError(f"A backtest has a ranking {taken[0]!r} already. Rename that rule.")


def for_replay(study: Settings) -> Settings:
    """Without the settings that are about today: drift, the rate's band and the held-out day."""
    drift = Drift.model_validate(dict.fromkeys(Drift.model_fields, "off"))
    checks = study.checks.model_copy(update={"drift": drift, "prevalence": (0, 1)})
    data = study.data.model_copy(update={"holdout_from": None})
    return study.model_copy(update={"checks": checks, "data": data})
