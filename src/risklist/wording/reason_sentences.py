"""Why people are listed, in words."""

from risklist.wording.figures import figure, plain, proportion
from risklist.wording.sentences import Row

NOT_A_CAUSE = (
    "A reason says what the model reacts to. It is not a cause: changing it may not change what "
    "happens."
)


def number_as_read(number: float) -> str:
    """Short enough to say aloud. A year gets no comma."""
    text = figure(number, 3 if abs(number) < 100 else 4)
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return text.replace(",", "") if abs(number) < 10_000 else text


def reason(
    subject: str,
    value: str | None,
    *,
    typical: str | None = None,
    share: float | None = None,
    is_of_events: bool = False,
) -> str:
    """Against what is `typical`, or else with the `share` of people who have the same value.

    With neither, it is a category that the model does not know, which many may have by now.
    """
    said = has_value(subject, value, is_of_events=is_of_events)
    if typical is not None:
        return f"{said} (typically {typical})"
    if share is None:
        return f"{said} (rare or new)"
    if share < 0.01:
        return f"{said} (rare)"
    return f"{said} (as for {min(round(share * 100), 99)}% of people)"


def has_value(subject: str, value: str | None, *, is_of_events: bool = False) -> str:
    if value is None:
        return f"{subject}: none on record" if is_of_events else f"{subject} is missing"
    return f"{subject} is {value}"


def is_far_out(subject: str, way: str, middle: str, typical: str | None) -> str:
    """For several people, whose median is `middle`. `way` is a word such as high."""
    if typical is None:
        return f"{subject} is around {middle}"
    return f"{subject} is {way}, around {middle} against a typical {typical}"


def commonest_first(campaign: Row) -> list[Row]:
    return sorted(campaign["common_reasons"], key=lambda row: (-row["people"], row["text"]))


def commonest_reasons(campaign: Row, most: int = 3) -> str:
    """`campaign` is one of `Summary.campaigns`. Empty if its contacts have no reason in common."""
    named = [
        f"{plain(row['text'])} ({proportion(row['people'] / campaign['contacted'])}"
        f"{'' if place else ' of those to contact'})"
        for place, row in enumerate(commonest_first(campaign)[:most])
    ]
    return f"The commonest reason{'s' * (len(named) > 1)}: {'; '.join(named)}." if named else ""
