from datetime import datetime

from risklist.wording import age_of_results


def test_a_schedule_that_has_stopped_shows_in_the_age_of_its_results():
    finished = {"plan": "03-09 02:10", "score": "03-09 02:00", "train": "02-01 00:30"}
    runs = [
        {"flow": flow, "finished_at": datetime.fromisoformat(f"2026-{time}")}
        for flow, time in finished.items()
    ]
    assert age_of_results(runs, now=datetime(2026, 3, 10, 9, 30)) == (
        "Trained 37 days ago (2026-02-01); scored and planned 31 hours ago (2026-03-09)."
    )
