import pandas as pd

from risklist.models.evaluation.audits import audit
from risklist.wording import audit_gaps, gap_marks, is_anyone_missed

COUNTS = ["cases", "controls", "listed_cases", "listed_controls", "predicted"]


def audited(**groups):
    tally = pd.DataFrame(groups.values(), columns=COUNTS, dtype=float)
    table = audit(tally.assign(column_name="area", group_name=list(groups))).assign(basis="holdout")
    return table.astype(object).where(table.notna(), None).to_dict("records")


def test_an_understated_group_is_named_with_the_events_that_it_loses():
    rows = audited(north=(264, 9000, 66, 600, 151), south=(2000, 90_000, 500, 4545, 2010))
    (gap,) = audit_gaps(rows)
    assert gap.said == (
        "Where area is north, the model understates the risk: 264 events for 151 predicted, "
        "which is 75% more, against as many where it is south. "
        "The list misses 198 of their 264 events."
    )
    understated = gap.said.partition(" The list")[0].removeprefix("Where")
    assert is_anyone_missed([rows]) == f"Yes. In testing, where{understated}"
    assert [gap_marks(row) for row in rows] == ["risk understated", "risk overstated"]


def test_a_risk_that_is_too_high_is_never_called_understated():
    rows = audited(north=(800, 9000, 200, 600, 1000), south=(400, 9000, 100, 300, 1000))
    assert "overstates the risk, but by less than for others" in audit_gaps(rows)[0].said


def test_every_gap_is_named_however_many_there_are():
    groups = {f"g{n:02}": (400, 9000, k, 5 * k, 400) for n, k in enumerate([40, 360] * 8)}
    gaps = audit_gaps(audited(**groups))
    assert sorted(gap.group["group_name"] for gap in gaps) == list(groups)
    # The other fifteen groups have 6,000 events, of which 2,840 are missed.
    assert "misses 360 of their 400 events: 90%, against 47% for the rest" in gaps[0].said
    answer = is_anyone_missed([audited(**groups)])
    assert "misses a larger share of the events where area is g00 (90%, against 47% for" in answer
    assert answer.endswith("There are such gaps for 6 more groups.")


def test_an_audit_that_found_nothing_says_nothing():
    rows = audited(north=(100, 900, 20, 80, 100), south=(200, 1800, 41, 160, 199))
    assert (audit_gaps(rows), is_anyone_missed([rows, []])) == ([], "")
