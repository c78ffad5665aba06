"""Used lists and what became of them, in words."""

import re
from collections.abc import Sequence
from datetime import date

from risklist.wording.figures import count, estimated, events, people, proportion, rough, tally
from risklist.wording.goals import event_words, verbs
from risklist.wording.sentences import Row

TOO_FEW = "Too few people to tell"
NO_LIFT = "Lift cannot be measured: too few outcomes are known of people who were not listed."


def no_control_arm(goal: str, *, is_set_now: bool = False) -> str:
    advice = "" if is_set_now else " Set control_share to measure the next one."
    return (
        "The effect of contact cannot be measured: the list had no control arm. "
        f"{verbs(goal).fewer.capitalize()} events than predicted would not show that it worked."
        f"{advice}"
    )


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def use(list_id: str, campaign: str, day: date, *, is_new: bool = True) -> str:
    state = "is" if is_new else "was already"
    return f"The list of {campaign} {state} recorded as used on {day}, as {list_id}."


def event_of_list(used: Row) -> str:
    name, case, days = used["event_name"], used["event_case"], used["horizon_days"]
    event = {"1": name, "any event": name, "no event": f"no {name}"}.get(case, f"{name} = {case}")
    return f"{used['goal']} {event}" + f" within {days} days" * bool(days)


def is_miscounted(used: Row) -> bool:
    is_measured = used["outcomes_run_id"] and not used["cancelled_at"]
    return bool(is_measured) and used["counted_from"] != used["listed_on"]


def miscounted(lists: Sequence[Row]) -> str:
    if not (ids := [used["list_id"] for used in lists if is_miscounted(used)]):
        return ""
    return (
        f"The outcomes of {', '.join(ids)} were counted from another day than that of contact, or "
        "for another event. They enter no figure until `risklist outcomes` measures them again."
    )


def outcomes_state(used: Row) -> str:
    if used["cancelled_at"]:
        return "cancelled"
    if not used["outcomes_run_id"]:
        return "awaited"
    if is_miscounted(used):
        return "to measure again"
    unknown = used["unknown_people"]
    return f"known, but for {count(unknown)}" if unknown else "known"


def known_outcomes(run: Row) -> str:
    unknown = run["unknown_labels"]
    rest = f", and still unknown for {count(unknown)}" if unknown else ""
    return f"Outcomes are known for {people(run['people'] - unknown)}{rest}."


def finding_title(finding: Row) -> str:
    day = day_in_words(finding["listed_on"])
    return f"List {finding['list_id']} of {finding['campaign']}, used on {day}"


def how_often(finding: Row) -> str:
    """The list's lift, beside the one that the model expected. Empty if it is not known."""
    if finding["lift"] is None:
        return ""
    if not finding["lift"]:
        return f"People on the list had no {event_words(finding).full}."
    said = (
        f"People on the list had {event_words(finding).full} {rough(finding['lift'])} times as "
        "often as everyone"
    )
    if not (expected := _expected_lift(finding)):
        return f"{said}."
    return f"{said}; the model expected {rough(expected)} times, without contact."


def _expected_lift(finding: Row) -> float | None:
    if not finding["predicted_events"] or not finding["mean_risk"]:
        return None
    return float(finding["predicted_events"] / finding["known_people"] / finding["mean_risk"])


def effect_answer(effect: Row) -> str:
    """Did contact help? It is a no once the effect that the plan assumed is ruled out too."""
    if effect["rate_drop"] is None:
        return TOO_FEW
    if effect["rate_drop_low"] > 0:
        return "Yes"
    is_ruled_out = effect["rate_drop_high"] < max(effect["assumed_rate_drop"], 0)
    return "No" if is_ruled_out else TOO_FEW


def help_verdict(effect: Row, *, with_need: bool = True) -> str:
    """The answer to "Did contact help?", and its grounds."""
    if (answer := effect_answer(effect)) != TOO_FEW:
        grounds = effect["verdict"].replace("The contact arm", "Those listed")
        return f"{answer}. {grounds.replace('the control arm', 'those held back')}"
    if effect["rate_drop"] is None:
        return f"{TOO_FEW}: outcomes are needed both of those listed and of those held back."
    said = f"{TOO_FEW}: contact may work as planned, or do nothing."
    if with_need and (needed := lists_needed(effect)) > effect["lists"]:
        said += (
            f" It would take about {count(needed)} lists of this size to tell, and you have "
            f"{count(effect['lists'])}."
        )
    return said


def lists_needed(effect: Row) -> float:
    """How many such lists would be as exact as the two equal arms that the verdict asks for."""
    # Only the stored verdict has the figure that allows for people who are on several lists.
    if not (asked := re.search(r"([\d,]+) people in each arm", effect["verdict"])):
        return 0
    rate, drop = effect["assumed_rate"], effect["assumed_rate_drop"]
    treated = rate + drop if effect["goal"] == "cause" else rate - drop
    control, contact = rate * (1 - rate), treated * (1 - treated)
    variance = control / effect["control_people"] + contact / effect["contact_people"]
    times = int(asked[1].replace(",", "")) * variance / (control + contact)
    return round(float(f"{times * effect['lists']:.2g}"))


def found_answer(finding: Row) -> str:
    """Did the list find the events? It is a no once the predicted rate is ruled out too."""
    if finding["lift"] is None or not (expected := _expected_lift(finding)):
        return "Cannot tell"
    everyone = finding["population_rate"]
    if finding["event_rate_low"] > everyone:
        return "Barely" if finding["lift"] - 1 < (expected - 1) / 3 else "Yes"
    return "No" if finding["event_rate_high"] < expected * everyone else "Too early to tell"


def found_events(finding: Row) -> str:
    """Did the list find the events? Empty for results that hold no counts of the list."""
    if finding["known_people"] is None:
        return ""
    if not finding["known_people"]:
        return "Too early to tell. No outcome is known of anyone on the list."
    rate, unknown = proportion(finding["event_rate"]), finding["unknown_people"]
    said = " ".join(filter(None, [f"{found_answer(finding)}.", how_often(finding)]))
    had = f"{count(finding['events'])} {event_words(finding).short}"
    had = "1 event" if finding["events"] == 1 else had
    said += f" The list had {had} among {people(finding['known_people'])}"
    if finding["controls"]:
        said += " (with those held back)"
    if last := finding["window_ends_on"]:
        said += f" by {day_in_words(last)}"
    if finding["predicted_events"] is None:
        return f"{said}, a rate of {rate}."
    low, high = proportion(finding["event_rate_low"]), proportion(finding["event_rate_high"])
    said += (
        f", a rate of {rate} (95% interval {low} to {high}); the model predicted "
        f"{tally(finding['predicted_events'])} without contact."
    )
    if finding["lift"] is not None:
        said += f" Among everyone the rate was {proportion(finding['population_rate'])}."
    elif finding["population_rate"] is None:
        said += f" {NO_LIFT}"
    if gone := finding["gone_people"]:
        said += f" Not counted: {people(gone)} who had left or had the event before contact."
    return said + (f" The outcome of {people(unknown)} on it is unknown." if unknown else "")


def did_contact_help(finding: Row, *, with_need: bool = True) -> str:
    if effect := finding["effect"]:
        return f"{help_verdict(effect, with_need=with_need)} {arms(effect)}"
    said = no_control_arm(finding["goal"], is_set_now=finding.get("has_control_share", False))
    return said if finding["contacts"] else ""


def best_guess(total: Row, name: str, goal: str) -> str:
    """What contact has done in all, with no negative number of events prevented."""
    good, bad = ("more", "fewer") if goal == "cause" else ("fewer", "more")
    found = estimated(total, "events")
    value, *ends = (
        f"{text[1:]} {bad}" if text.startswith("-") else f"{text} {good}"
        for text in (found.value, *filter(None, found.interval.split(" to ")))
    )
    doubt = f" It could be anything from {ends[0]} to {ends[1]}." if ends else ""
    return f"The best guess is {value} {name} than without contact.{doubt}"


def arm_rate(effect: Row, arm: str) -> str:
    known = effect[f"{arm}_people"]
    return proportion(effect[f"{arm}_events"] / known if known else None, 3)


def arms(effect: Row) -> str:
    said = (
        f"Those listed had {events(effect['contact_events'])} among "
        f"{people(effect['contact_people'])} ({arm_rate(effect, 'contact')}), and those held back "
        f"{count(effect['control_events'])} among {count(effect['control_people'])} "
        f"({arm_rate(effect, 'control')})."
    )
    if effect["rate_drop"] is not None:
        drop = estimated(effect, "rate_drop", 1000)
        done = verbs(effect["goal"]).prevented.capitalize()
        said += (
            f" {done} per 1,000 listed: {drop.value}{drop.aside}, "
            f"where the plan assumed {rough(1000 * effect['assumed_rate_drop'])}."
        )
    return said
