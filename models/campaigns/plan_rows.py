"""A campaign's plan, as the rows of its tables. The migrations describe each column."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from risklist.models.campaigns.forecasting import Forecast
from risklist.models.trials.updating import Update


@dataclass(frozen=True, kw_only=True)
class CampaignRow(Forecast):
    campaign: str
    goal: str
    position: int
    planned_for: date
    arm_draw: int
    bound: str
    budget: Decimal | None
    value: Decimal | None
    eligible: int
    controls: int
    detectable_drop: float | None
    effect_basis: str
    events_prevented_at_random: float
    adjusted_to: str | None
    adjusted_through: date | None
    unadjusted_events: float
    is_tailored: bool = False
    value_column: str | None = None
    net_value_at_random: Decimal | None = None
    quota_column: str | None = None
    events_lost_to_quotas: float | None = None
    net_value_lost_to_quotas: Decimal | None = None
    best_by_risk: str | None = None
    events_prevented_by_risk: float | None = None


@dataclass(frozen=True, kw_only=True)
class BudgetRow(Forecast):
    campaign: str
    goal: str
    intervention: str
    unit_cost: Decimal
    cost_column: str | None
    reach: float
    participation: float
    efficacy: float
    reached: float
    participating: float
    effect_basis: str
    events_prevented_alone: float | None


@dataclass(frozen=True, kw_only=True)
class CurveRow:
    campaign: str
    goal: str
    spend: Decimal
    cost: Decimal
    contacted: int
    events_prevented: float
    events_prevented_low: float
    events_prevented_high: float
    events_prevented_at_random: float


@dataclass(frozen=True, kw_only=True)
class QuotaRow:
    campaign: str
    group_name: str
    most: int | None
    least: int | None
    eligible: int
    contacted: int
    contacted_without_quotas: int
    events_prevented: float
    binds: str | None


@dataclass(frozen=True, kw_only=True)
class UpdateRow(Update):
    campaign: str
    intervention: str


@dataclass(frozen=True)
class Plan:
    """The same whichever solver chose the list."""

    totals: CampaignRow
    budgets: list[BudgetRow]
    curve: list[CurveRow]
    quotas: list[QuotaRow]
    updates: list[UpdateRow]
