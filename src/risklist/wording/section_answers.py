"""The answers that open the report's sections."""

import math
from collections.abc import Mapping, Sequence

from risklist.wording.figures import count, estimated, money, people, proportion
from risklist.wording.goals import event_words, verbs
from risklist.wording.outcome_sentences import day_in_words
from risklist.wording.sentences import Row, no_contact

ALL_THAT_CAN_BE_SPENT = "The most that can be spent"
# With fewer held-out cases than this, chance alone moves their count by over a fifth.
FEW_CASES = 100


def more_or_less(campaign: Row, what_ifs: Mapping[str, Row], curve: Sequence[Row]) -> str:
    """What the plan's money does, then more money and less. `what_ifs` go by their titles."""
    if not campaign["contacted"]:
        return no_contact(campaign)
    if campaign.get("refuted_by"):
        return "Less than is shown here: earlier lists contradict the effects that this rests on."
    says, sign = verbs(campaign["goal"]), campaign.get("currency", "")

    def gain(row: Row) -> str:
        return estimated(row, "events_prevented").value

    brings = says.brings.format(gain(campaign), event_words(campaign).short)
    said = [f"The plan's {money(campaign['cost'], sign)} should {brings}."]
    if double := what_ifs.get("Double"):
        said.append(f"Twice the money would {says.prevent} about {gain(double)}.")
    elif most := what_ifs.get(ALL_THAT_CAN_BE_SPENT):
        cost = money(most["cost"], sign)
        said.append(f"At most {cost} can be spent, which would {says.prevent} about {gain(most)}.")
    elif any(row["spend"] >= 2 * campaign["cost"] for row in curve):
        said.append("More money could not be spent.")
    if half := what_ifs.get("Half"):
        said.append(f"Half the money would {says.prevent} about {gain(half)}.")
    return " ".join(said)


def how_far_worked(funnels: Sequence[Row]) -> str:
    """Of the lists of the newest day that has statuses."""
    if not (rows := [row for row in funnels if row["listed"]]):
        return "No status has come back for anyone who was to be contacted."
    day = max(row["listed_on"] for row in rows)
    listed, tried, reached, took_part, unknown = (
        sum(row[step] for row in rows if row["listed_on"] == day)
        for step in ("listed", "tried", "reached", "took_part", "no_status")
    )
    said = (
        f"Of the {people(listed)} listed on {day_in_words(day)}, the team tried "
        f"{count(tried)} ({proportion(tried / listed)}) and reached {count(reached)}, and "
        f"{count(took_part)} took part."
    )
    return said + (f" No status has come back for {count(unknown)}." if unknown else "")


def come_true(
    observed_expected: float, cases: int, name: str, *, slope: float | None = None
) -> str:
    """Answers "Do the risks come true?". Yes is to within a tenth, and no is beyond chance too."""
    answer = "Too early to tell"
    if not 0.9 < observed_expected < 1.1:
        if abs(math.log(observed_expected)) > 1.96 / math.sqrt(max(cases, 1)):
            answer = f"No, they are too {'low' if observed_expected > 1 else 'high'}"
    elif cases >= FEW_CASES:
        answer = "Yes"
        if slope is not None and not 0.75 <= slope <= 1 / 0.75:
            answer = f"In total, yes, but the highest are too {'high' if slope < 1 else 'low'}"
    found = count(100 * observed_expected)
    close = ", which is within a tenth" * (answer == "Yes" and found != "100")
    return f"{answer}. In testing there were {found} {name} for every 100 predicted{close}."
