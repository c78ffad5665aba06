"""An audit in the terminal. One that found nothing prints nothing."""

from risklist import wording
from risklist.cli.views.layout import heading, say, table
from risklist.tasks.db import Record
from risklist.wording import count, proportion, tally


def show_audit(groups: list[Record], *, with_table: bool) -> None:
    if not (gaps := wording.audit_gaps(groups)):
        return
    heading(f"Who is missed. {wording.audit_heading(groups)}")
    for gap in gaps:
        say(gap.said)
    columns = {gap.group["column_name"] for gap in gaps}
    lines = [
        (
            row["column_name"],
            row["group_name"],
            wording.gap_marks(row),
            count(row["people"]),
            *(proportion(row[name]) for name in ("share_listed", "recall", "precision")),
            *map(tally, (row["events"], row["predicted_events"], wording.events_missed(row))),
        )
        for row in groups
        if row["column_name"] in columns
    ]
    if with_table:
        figures = ("People", "Listed", "Recall", "Precision", "Events", "Predicted", "Missed")
        table(("Column", "Group", "Gap", *figures), lines, text_columns=3)
