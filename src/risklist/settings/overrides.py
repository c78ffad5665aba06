"""Budgets that are tried without editing the study."""

from collections.abc import Mapping
from decimal import Decimal

from risklist.errors import SettingsError, suggest
from risklist.settings.campaigns import Campaign
from risklist.settings.loading import validate
from risklist.settings.study import Settings

Amount = Decimal | float | str


def with_budgets(study: Settings, budget: Amount | Mapping[str, Amount] | None) -> Settings:
    """One amount is for a study's only campaign. A mapping names the campaigns."""
    if budget is None or not study.campaigns:
        return study
    names = [campaign.name for campaign in study.campaigns]
    if not isinstance(budget, Mapping):
        if len(names) > 1:
            raise SettingsError(
                f"The study has several campaigns. Name one, as in --budget {names[0]}={budget}."
            )
        budget = {names[0]: budget}
    if unknown := [name for name in budget if name not in names]:
        raise SettingsError(f"There is no campaign {unknown[0]!r}. {suggest(unknown[0], names)}")
    campaigns = tuple(
        validate(Campaign, dict(c) | {"budget": budget.get(c.name, c.budget)}, origin=c.name)
        for c in study.campaigns
    )
    return study.model_copy(update={"campaigns": campaigns})
