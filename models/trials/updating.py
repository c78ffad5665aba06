"""Updates an assumed effect by what a campaign's own control arms have measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlog1py, xlogy

from risklist.models.campaigns.arm_comparison import ArmCounts, Z
from risklist.models.data.arrays import Floats

# The prior is Student's t about the assumed effect. Its heavy tails give way to clear evidence.
PRIOR_DEGREES = 4
PRIOR_SCALE, LEAST_PRIOR_SCALE = 0.4, 0.08  # The first is a share of the assumed effect.
# The contact arm's event rate over the control arm's.
RATIOS = np.geomspace(0.002, 50, 10_000)


@dataclass(frozen=True, kw_only=True)
class Update(ArmCounts):
    """Effects are shares of the events without contact, with reach and participation inside."""

    lists: int  # Those that had both arms.
    assumed: float
    used: float
    used_low: float | None = None
    used_high: float | None = None
    measured: float | None = None
    measured_low: float | None = None
    measured_high: float | None = None


def update_effect(
    assumed: float, lists: Sequence[ArmCounts], *, direction: int, design_effect: float = 1
) -> Update:
    """`lists` are the lists of one intervention. `direction` is 1 if the event is wanted, else -1.

    The effect that is used is the posterior mean. Each list has an event rate of its own. Where
    people are on several lists, `design_effect` places on a list count as one person.
    """
    lists = [arms for arms in lists if arms.weight]
    unmoved = Update(
        **vars(ArmCounts.total(lists)), lists=len(lists), assumed=assumed, used=assumed
    )
    lists = [arms for arms in lists if arms.contact_events + arms.control_events]
    if not lists:
        return unmoved
    effects = direction * (RATIOS - 1)
    fit = np.sum([_log_likelihood(arms) for arms in lists], axis=0) / design_effect
    scale = max(PRIOR_SCALE * assumed, LEAST_PRIOR_SCALE)
    prior = -(PRIOR_DEGREES + 1) / 2 * np.log1p(((effects - assumed) / scale) ** 2 / PRIOR_DEGREES)
    # The grid's steps grow with the ratio.
    posterior = np.exp(fit + prior - (fit + prior).max()) * RATIOS
    posterior /= posterior.sum()
    ends = effects[posterior.cumsum().searchsorted([0.025, 0.975])]
    plausible = effects[fit >= fit.max() - Z**2 / 2]
    # With no event in the control arms, the ratio has no estimate.
    is_measured = any(arms.control_events for arms in lists)
    return replace(
        unmoved,
        used=float(posterior @ effects),
        used_low=float(ends.min()),
        used_high=float(ends.max()),
        measured=float(effects[fit.argmax()]) if is_measured else None,
        measured_low=float(plausible.min()) if is_measured else None,
        measured_high=float(plausible.max()) if is_measured else None,
    )


def _log_likelihood(arms: ArmCounts) -> Floats:
    """At each ratio, with the control arm's rate that fits best: the lower root of a quadratic."""
    n1, y1 = arms.contact_people, arms.contact_events
    n0, y0 = arms.control_people, arms.control_events
    a, b, c = RATIOS * (n0 + n1), RATIOS * (n1 + y0) + n0 + y1, y0 + y1
    rate = np.minimum(2 * c / (b + np.sqrt(np.maximum(b * b - 4 * a * c, 0))), 1)
    treated = np.minimum(rate * RATIOS, 1)
    return np.asarray(
        xlogy(y0, rate) + xlog1py(n0 - y0, -rate) + xlogy(y1, treated) + xlog1py(n1 - y1, -treated)
    )
