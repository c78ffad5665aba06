"""Strata in the terminal."""

from risklist import wording
from risklist.cli.views.layout import table
from risklist.tasks.db import Record
from risklist.tasks.store.summary import Summary
from risklist.wording import count, estimated, percent, proportion

FEWEST_ROWS = 30


def solid_strata(summary: Summary, basis: str) -> list[Record]:
    strata, track = summary.strata(basis), summary.track
    if basis != "holdout" or not track.held_out_rows:
        return on_enough_rows(strata)
    cases = track.held_out_cases
    return on_enough_rows(strata, sampled=(cases, track.held_out_rows - cases))


def on_enough_rows(strata: list[Record], sampled: tuple[int, int] | None = None) -> list[Record]:
    """Those worth printing. `sampled` is the cases and controls, if they stand for more people."""

    def rows(stratum: Record) -> float:
        if not sampled or not stratum["lift"]:
            share = float(stratum["top_fraction"])
            return float(share * sampled[1] if sampled else stratum["people"])
        rate = stratum["precision"] / stratum["lift"]
        spared = float(stratum["top_fraction"]) * (1 - stratum["precision"]) / (1 - rate)
        return float(stratum["recall"] * sampled[0] + spared * sampled[1])

    return [row for row in wording.shown(strata) if round(rows(row)) >= FEWEST_ROWS] or strata[-1:]


def strata_table(strata: list[Record], basis: str = "holdout", goal: str | None = None) -> None:
    lines = []
    for row in strata:
        lift = estimated(row, "lift")
        line = {
            "Top": percent(row["top_fraction"], 6),
            "Known" if basis == "observed" else "People": count(row["people"]),
            "Events": wording.tally(row["events"]),
        }
        if basis == "observed":
            line["Predicted"] = wording.tally(row["predicted_events"])
        line["Precision"] = proportion(row["precision"])
        line["Recall"] = proportion(row["recall"])
        line["Lift"] = lift.value
        if basis == "expected":
            line[f"{wording.verbs(goal).risk.capitalize()} at least"] = proportion(row["min_risk"])
        else:
            line["95% interval"] = lift.interval
        lines.append(line)
    if lines:
        table(list(lines[0]), [list(line.values()) for line in lines], text_columns=0)
