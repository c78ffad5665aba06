"""How often training stops for a shortage of recent events: rightly, and wrongly.

python benchmarks/settling.py
"""

import numpy as np

from risklist.models.data.settling import find_shortfall

DRAWS = 300
# Each gives the months' rates, over the usual one.
SETTLED = {
    "steady": lambda month, rng: np.ones(len(month)),
    "falls 10% a month": lambda month, rng: 0.9**month,
    "fell by 40% two months ago": lambda month, rng: np.where(month < month[-2], 1, 0.6),
    "seasonal, 2.2 to 1": lambda month, rng: np.exp(0.4 * season(month, rng)),
    "seasonal, 5 to 1": lambda month, rng: np.exp(0.8 * season(month, rng)),
    "erratic, 0.3 logits": lambda month, rng: np.exp(rng.normal(0, 0.3, len(month))),
}
UNSETTLED = {
    "looks 1 month ahead": lambda month, rng: np.minimum(month[::-1], 1),
    "looks 3 months ahead": lambda month, rng: np.minimum(month[::-1] / 3, 1),
    "the same, a month later": lambda month, rng: np.minimum((month[::-1] + 1) / 3, 1),
    "looks 6 months ahead": lambda month, rng: np.minimum(month[::-1] / 6, 1),
}
SHAPES = [(months, events) for months in (10, 24) for events in (15, 50, 1000)]


def season(month: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.sin(2 * np.pi * (month / 12 + rng.random()))


def share_stopped(rates, months: int, events: int) -> float:
    rng, month, stops = np.random.default_rng(0), np.arange(months), 0
    days = (np.datetime64("2020-01") + month).astype("datetime64[D]")
    for _ in range(DRAWS):
        cases = rng.poisson(events * rates(month, rng))
        found = find_shortfall(days, np.full(months, 50.0 * events), cases)
        stops += bool(found and found.factor > 1)
    return stops / DRAWS


if __name__ == "__main__":
    print("| Months, events a month |", " | ".join(f"{m}, {e:,}" for m, e in SHAPES), "|")
    for name, rates in (SETTLED | UNSETTLED).items():
        print(f"| {name} |", " | ".join(f"{share_stopped(rates, *s):.1%}" for s in SHAPES), "|")
