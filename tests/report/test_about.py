import pytest

from risklist.report.about_section import _at_risk
from risklist.settings.timeline import Timeline


@pytest.mark.parametrize(
    ("rules", "limit"),
    [
        ({}, None),
        ({"active_days": 90}, "an event in the 90 days before"),
        ({"absent": True}, "an event in visits in the 30 days before"),
        ({"absent": True, "active_days": 0}, None),
        ({"absent": True, "once": True}, None),
        ({"absent": True, "after": "left_on"}, None),
    ],
)
def test_the_record_gives_the_limit_on_activity_that_was_applied(rules, limit):
    timeline = Timeline(predict="visits", entities="rows.csv", **rules).model_dump()
    said = _at_risk({"data": {"horizon_days": 30}, "timeline": timeline})
    assert limit in said if limit else "days before" not in said
