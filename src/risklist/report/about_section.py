"""The validation record: what the model is for, what it learnt from, and how far to trust it."""

import json
from collections.abc import Iterator
from typing import Any

from risklist.models.data.features import Feature
from risklist.settings.timeline import Timeline
from risklist.tasks.db import Record
from risklist.tasks.store.summary import Summary
from risklist.wording import FEW_CASES, count, percent, verbs

KINDS = {"number": "A number", "boolean": "Yes or no", "date": "A date", "category": "A category"}


def about_content(summary: Summary) -> dict[str, Any]:
    trained = summary.run("train") or {}
    settings = json.loads(trained["settings"])
    warnings = [text for text in trained["warnings"] or () if "left out" in text.lower()]
    about = {
        "event": _event(settings),
        "at_risk": _at_risk(settings),
        "features": [(feature.name, _meaning(feature)) for feature in summary.track.features],
        "left_out": [*_set_aside(settings, summary.track.features), *warnings],
        "limits": list(_limits(summary, settings)),
    }
    return {"about": about}


def _event(settings: Record) -> str:
    data, timeline = settings["data"], settings.get("timeline")
    within = f" within {data['horizon_days']} days" if data["horizon_days"] else ""
    if timeline:
        said = f"{'No' if timeline['absent'] else 'Any'} event in {timeline['predict']}{within}."
    else:
        said = f"{data['label']} is {data['positive'] or 'true (1 or yes)'}{within}."
    return f"{said} The aim is to {data.get('goal', 'prevent')} it."


def _at_risk(settings: Record) -> str:
    data, timeline = settings["data"], settings.get("timeline")
    if not timeline:
        if data["population"]:
            return f"Every row of {data['population']}."
        return f"The rows of {data['history']}. No one is listed who has already had the event."
    said = f"Each row of {timeline['entities']}" if timeline["entities"] else "Everyone with events"
    if after := timeline.get("after"):
        days = timeline["stay_days"]
        said += f", for {days} day{'s' * (days > 1)} after its {after}"
    said += f", from its {timeline['enters']}" * bool(timeline["enters"])
    said += f", until its {timeline['leaves']}" * bool(timeline["leaves"])
    said += ", unless it has already had the event" * bool(timeline["once"] and not after)
    # A run that did not store active_days had no such limit.
    rules = Timeline.model_construct(**{"active_days": 0} | timeline)
    if days := rules.days_active(data["horizon_days"]):
        kind = f" in {timeline['predict']}" * timeline["absent"]
        said += f", if it has had an event{kind} in the {days} days before"
    return f"{said}."


def _meaning(feature: Feature) -> str:
    if feature.recipe:
        return feature.description[0].upper() + feature.description[1:]
    values = f", with {count(len(feature.categories))} values" * feature.is_category
    return f"{KINDS[feature.kind]}{values}, as in the source"


def _set_aside(settings: Record, features: list[Feature]) -> Iterator[str]:
    data, used = settings["data"], {feature.name.casefold() for feature in features}
    reasons = {
        "To identify and date rows": [data["id"], data.get("person"), data["time"]],
        "Ignored by the study": data["ignore"],
        "Only copied to lists": data["carry"],
        "Only audited": data.get("audit", ()),
    }
    for name, events in settings.get("events", {}).items():
        reasons[f"Ignored in {name}"] = events["ignore"]
    for reason, names in reasons.items():
        if names := [name for name in names if name and name.casefold() not in used]:
            yield f"{reason}: {', '.join(names)}."
    yield (
        "Any column that data.features does not name."
        if data["features"]
        else ("Any column that never varies.")
    )


def _limits(summary: Summary, settings: Record) -> Iterator[str]:
    """Only those that apply to this study."""
    model, track, data = summary.models[0], summary.track, settings["data"]
    risk = verbs(data.get("goal")).risk
    if track.alarm:
        yield f"It has got worse in use: see the outcomes from {track.alarm['as_of']}."
    if not model["has_skill"]:
        yield "It shows no skill on held-out rows: its lists may be no better than random ones."
    if not model["holdout_from"]:
        yield "It was not tested on a later period, so its held-out figures may flatter it."
    elif (track.labels.last_day - track.labels.first_day).days < 365:  # type: ignore[operator]
        yield "Its history covers less than a year, so it has not seen every season."
    if track.held_out_cases < FEW_CASES:
        yield f"It was tested on only {track.held_out_cases} cases, so its figures are rough."
    if data["population_rate"]:
        rate = percent(data["population_rate"])
        yield f"Its {risk}s rest on a rate of {rate}, which was declared, not counted."
    if model["correction"] == "none":
        yield f"Its stored {risk}s are not corrected to the population's rate."
    if not summary.audit("holdout"):
        yield "No one has checked whether it serves all groups alike: data.audit names no column."
    if not track.health:
        yield f"No outcomes have been set against its {risk}s in use yet."
    elif track.health[-1]["unmatched_contacts"]:
        yield "It cannot be checked among contacts: no control's outcome stands for theirs."
    if assumed := [c["campaign"] for c in summary.campaigns if c["effect_basis"] == "assumed"]:
        yield f"The plan's effect of contact is assumed, not measured, for {', '.join(assumed)}."
    yield f"A {risk} says who is likely to have the event, and not why, or whom contact helps."
