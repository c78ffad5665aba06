"""What a backtest found, in words."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import pairwise
from math import inf
from statistics import median

from risklist.wording.figures import count, events, people, percent, plain, proportion, tally
from risklist.wording.goals import event_words, risk_word
from risklist.wording.sentences import Row, listing

# Tied scores share their events, so a lead can be a fraction. Under this, it is none.
TIE = 0.5
FEWEST_MONTHS = 6


def backtest_header(others: Iterable[str]) -> list[str]:
    """Each other ranking has what it found, and the model's lead over it."""
    compared = (title for other in others for title in (f"Found by {other}", f"Lead over {other}"))
    own = ("Expected by the model", "Found by the model")
    return ["When", "Scored", "Events", "Listed", *own, *compared]


def backtest_line(row: Row) -> list[str]:
    """A day's row, a month's or, with no as_of, the total."""
    counts = (count(row[name]) for name in ("people", "events", "listed"))
    own = map(tally, (row["expected"], row["found"]))
    leads = ((tally(other), _signed(_lead(row["found"], other))) for other in row["others"])
    when = f"{row['as_of']:%B %Y}" if row.get("is_month") else row.get("as_of", "Total")
    return [str(when), *counts, *own, *(cell for pair in leads for cell in pair)]


def _lead(found: float, other: float) -> float:
    """Between the two figures as they are written, so that a reader's subtraction gives it."""
    ours, theirs = (float(tally(value).replace(",", "")) for value in (found, other))
    return round(ours - theirs, 1)


def _written(lead: float) -> str:
    return f"{lead:,.1f}".removesuffix(".0")


def _signed(lead: float) -> str:
    return "0" if abs(lead) < TIE else "+" * (lead > 0) + _written(lead)


def side_of(low: float, high: float) -> int:
    """1 if an interval on the model's lead shows one, -1 if it shows a loss, and else 0."""
    return int(low > 0) - int(high < 0)


def _called(gain: Row) -> str:
    return "random choice" if gain["ranking"] == "random" else f"the rule {plain(gain['ranking'])}"


def would_it_have_worked(total: Row, gains: Sequence[Row]) -> str:
    """Judged against the hardest ranking to beat, of those whose lists are not the model's own."""
    named = event_words(total)
    opening, lists = "the model's lists", 1
    # Where lists overlap, a total counts an event several times.
    if total.get("overlaps"):
        lists = total["lists"]
        opening = f"on an average list of {people(total['listed'] / lists)}, the model"
    opening += f" would have found {tally(total['found'] / lists)} {named.full}"
    pairs = zip(gains, total["others"], strict=True)
    rivals = [(gain, other) for gain, other in pairs if gain["gain_low"] or gain["gain_high"]]
    if not rivals:
        return f"Cannot tell: {opening}, as any others would have."
    gain, other = min(rivals, key=lambda r: (side_of(r[0]["gain_low"], r[0]["gain_high"]), -r[1]))
    side = side_of(gain["gain_low"], gain["gain_high"])
    said = f"{opening}, against {tally(other / lists)} for {_called(gain)}."
    if side:
        return f"{'Yes' if side > 0 else 'No'}: {said}"
    return f"Too close to tell: {said}"


def backtest_sentences(total: Row, gains: Sequence[Row], periods: Sequence[Row]) -> list[str]:
    """What the model's lists found, then each comparison, then whether the risks were right.

    `periods` are the table's lines, above its total.
    """
    found, lists = total["found"], "list" if total["lists"] == 1 else f"{total['lists']} lists"
    share = f" ({proportion(found / total['events'])})" if total["events"] else ""
    return [
        f"The model's {lists} held {tally(found)} of the {events(total['events'])}{share}, in "
        f"{percent(total['listed'] / total['people'], 2)} of the people.",
        *(
            _gain(gain, found, total["others"][place]) + _won(periods, place)
            for place, gain in enumerate(gains)
        ),
        _calibration(total["expected"], found, risk_word(total)),
    ]


def counted_again(days: Sequence[date], horizon_days: int | None) -> str:
    """Empty unless lists come clearly more often than once a horizon."""
    apart = median((later - day).days for day, later in pairwise(days)) if days[1:] else inf
    if apart > 0.75 * (horizon_days or 0):
        return ""
    return (
        f"Each list looks {horizon_days} days ahead and the next comes sooner, so one event can "
        "count on several lists. The totals below count it each time, for every ranking alike."
    )


def _won(periods: Sequence[Row], place: int) -> str:
    leads = [_lead(row["found"], row["others"][place]) for row in periods]
    won, lost = sum(lead >= TIE for lead in leads), sum(lead <= -TIE for lead in leads)
    if len(periods) < 2 or not won + lost:
        return ""
    months = {(row["as_of"].year, row["as_of"].month) for row in periods}
    unit = "months" if len(months) == len(periods) else "lists"
    rest = [f"{did} {n}" for did, n in (("lost", lost), ("tied", len(leads) - won - lost)) if n]
    return f" The model {listing([f'won {won} of the {len(leads)} {unit}', *rest])}."


def two_tests_differ(gain: Row, held_out: int, *, months: int) -> str:
    """Empty if the backtest agrees with `held_out`, the side that the held-out rows show."""
    if (replayed := side_of(gain["gain_low"], gain["gain_high"])) == held_out:
        return ""
    rule = plain(gain["ranking"])
    finds = {1: "the model ahead", -1: f"{rule} ahead", 0: "no clear difference"}
    if months < FEWEST_MONTHS:
        advice = "The backtest is short, so replay more months before you choose."
    elif replayed:
        advice = f"Go by the backtest, which covers {months} months."
    else:
        advice = f"Over the backtest's {months} months, neither is shown to be better."
    return (
        f"The two tests of the model against {rule} differ: the backtest finds {finds[replayed]}, "
        f"and the held-out rows find {finds[held_out]}. The held-out rows test one model on one "
        f"period, while the backtest draws each day's list as it would have been drawn. {advice}"
    )


def _gain(gain: Row, found: float, other_found: float) -> str:
    other = _called(gain)
    opening = f"{other[0].upper()}{other[1:]} would have found {tally(other_found)}"
    size, low, high = _lead(found, other_found), gain["gain_low"], gain["gain_high"]
    if low == high == 0:
        return f"{opening}: its lists are the model's."
    if low > 0:
        return f"{opening}: the model found {_more(size, 'more', low, high)}."
    if high < 0:
        return f"{opening}: the model found {_more(-size, 'fewer', -high, -low)}."
    return (
        f"{opening}. The difference may be noise: the model's gain lies between {round(low):,} "
        f"and {round(high):,} (95% interval)."
    )


def _more(size: float, direction: str, low: float, high: float) -> str:
    return f"{_written(size)} {direction} (95% interval {tally(low)} to {tally(high)})"


def _calibration(expected: float, found: float, risk: str) -> str:
    opening = f"The model expected {events(expected)} on its lists"
    # Within two standard deviations of a count, or within a tenth.
    if abs(found - expected) <= max(2 * expected**0.5, 0.1 * expected):
        return f"{opening}, close to what was found."
    error = "high" if expected > found else "low"
    return f"{opening} and {tally(found)} came, so its {risk}s there were too {error}."
