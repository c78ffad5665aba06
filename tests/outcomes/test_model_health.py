"""A model that fades, from its outcomes to the next plan. Flows run as plain functions."""

import inspect
import shutil
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scored_studies import command, latest, warnings_of
from studies import query

from risklist import flows
from risklist.report.programme_section import measured_total
from risklist.settings.loading import load_study
from risklist.tasks.outcomes.model_health import poolable
from risklist.tasks.runs import lifecycle, prefect_events, step
from risklist.tasks.store.findings import refuting_effect
from risklist.tasks.store.health_records import LearntLabels, has_learnt_since, standing_alarm
from risklist.tasks.store.summary import read_summary
from risklist.wording import WORSE, money, rough_money

SIZE, DAY = 12_000, date(2030, 1, 1)
STUDY = """
description = "For <b>nurses</b>."
currency = "£"
[data]
history = "history.parquet"
population = "today.parquet"
id = "id"
label = "y"
[model]
candidates = ["logistic"]
[[campaigns]]
name = "calls"
reasons = 0
interventions = [{ name = "call", cost = 1, efficacy = 0.5 }]
"""


def call(flow, *arguments, **options):
    return inspect.unwrap(flow.fn)(*arguments, **options)


def world(seed, signal=1):
    rng = np.random.default_rng(seed)
    x, hidden = rng.normal(size=(2, SIZE))
    truth = expit(1.2 * (signal * x + np.sqrt(1 - signal**2) * hidden) - 3)
    rows = {"id": [f"M{n}" for n in range(SIZE)], "x": x, "y": 1 * (rng.random(SIZE) < truth)}
    return pd.DataFrame(rows | {"truth": truth})


def work_a_month(study, number, signal):
    """Contact prevents every event. Returns the people, with what they would have had."""
    people = world(number, signal)
    people[["id", "x"]].to_parquet(study.parent / "today.parquet")
    call(flows.score, study)
    call(flows.plan, study, as_of=DAY + timedelta(31 * number), use=True)
    listed = latest(study, "targets")
    people["is_called"] = people.id.isin(listed.entity_id[listed.arm == "contact"])
    people[["id"]].assign(y=people.y * ~people.is_called).to_parquet(study.parent / "out.parquet")
    call(flows.outcomes, study, "out.parquet", list_id=f"L{number}")
    return people.assign(is_listed=people.id.isin(listed.entity_id))


@pytest.fixture(scope="module")
def faded(tmp_path_factory):
    study, events = tmp_path_factory.mktemp("faded") / "study.toml", []
    study.write_text(STUDY + "contacts = 600\ncontrol_share = 0.3")
    world(0)[["id", "x", "y"]].to_parquet(study.parent / "history.parquet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(step._Step, "__call__", lambda task, *a, **k: call(task, *a, **k))
        patch.setattr(lifecycle, "leave_artifacts", lambda *arguments: None)
        patch.setattr(prefect_events, "emit_event", lambda name, _, payload: events.append(name))
        call(flows.train, study)
        months = [work_a_month(study, n, signal) for n, signal in enumerate((1, 0.2, 0.2), 1)]
        yield study, months, list(events)


@pytest.fixture
def study(faded, tmp_path):
    return shutil.copytree(faded[0].parent, tmp_path / "copy") / "study.toml"


def health(study):
    return query(study, "from risklist.health order by as_of")


def test_health_is_judged_on_controls_and_the_unlisted(faded):
    study, months, events = faded
    assert list(health(study).verdict) == ["steady", "worse", "worse"]
    assert events.count("risklist.model.degraded") == 2
    first, row = months[0], health(study).iloc[0]
    controls = first[first.is_listed & ~first.is_called]
    expected = first.y[~first.is_listed].sum() + controls.y.mean() * first.is_listed.sum()
    assert (row.people, row.events) == pytest.approx((SIZE, expected))
    assert row.roc_auc_low < row.roc_auc < row.roc_auc_high


@pytest.mark.parametrize(
    "tailored", ["", '\neligible = "x > -9"\nquotas = { by = "kind", most = 9999 }']
)
def test_the_forecast_and_break_even_follow_the_outcomes(faded, study, tailored):
    people = faded[1][-1]
    people[["id", "x"]].assign(kind="a").to_parquet(study.parent / "today.parquet")
    study.write_text(STUDY + "contacts = 600\nallow_overlap = true" + tailored)
    call(flows.score, study)
    call(flows.plan, study)
    plan, listed = latest(study, "campaigns").iloc[0], latest(study, "targets")
    truth = 0.5 * people.truth[people.id.isin(listed.entity_id)].sum()
    assert plan.events_prevented_low < truth < plan.events_prevented_high < 2 * truth
    assert listed.effect.sum() == pytest.approx(plan.events_prevented)
    assert plan.unadjusted_events == pytest.approx(listed.risk.sum())
    assert plan.unadjusted_events > 2.5 * plan.expected_events
    assert (plan.adjusted_to, plan.min_risk) == ("outcomes", listed.risk.min())
    assert listed.risk.isin(latest(study, "scores").risk).all()
    assert WORSE in warnings_of(study, "score")
    assert WORSE in warnings_of(study, "plan")

    # A call pays at a risk of 25%, which the model gives to many and is now true of no one.
    study.write_text(STUDY + "value = 8" + tailored)
    call(flows.plan, study)
    assert (latest(study, "scores").risk > 0.25).sum() > 400
    assert latest(study, "campaigns").contacted[0] == 0


def test_recall_is_a_share_of_the_adjusted_events(faded, study):
    study.write_text(STUDY + "recall = 0.4")
    call(flows.plan, study)
    people = faded[1][-1].set_index("id")
    reached = people.truth[latest(study, "targets").entity_id].sum() / people.truth.sum()
    assert reached == pytest.approx(0.4, abs=0.05)


def test_only_later_labels_clear_the_verdict(faded, study):
    def retrained():
        promote_new(study)
        call(flows.score, study)
        call(flows.plan, study)
        return WORSE in warnings_of(study, "plan"), latest(study, "campaigns").adjusted_to[0]

    assert retrained() == (True, "outcomes")
    faded[1][-1][["id", "x", "y"]].to_parquet(study.parent / "history.parquet")
    is_warned, adjusted_to = retrained()
    assert not is_warned
    assert adjusted_to != "outcomes"


def promote_new(study):
    call(flows.train, study)
    newest = query(study, "from risklist.runs order by finished_at").model_id.iloc[-1]
    assert command("promote", study, newest) == 0


def test_a_champion_on_another_scale_promises_the_same(study):
    def promised():
        call(flows.score, study)
        call(flows.plan, study, as_of=DAY + timedelta(130))
        plan = latest(study, "campaigns").iloc[0]
        return plan.unadjusted_events, plan.expected_events

    own, adjusted = promised()
    uncorrected = '[sample]\ncontrols_per_case = 1\n[model]\ncorrection = "none"'
    study.write_text(study.read_text().replace("[model]", uncorrected))
    promote_new(study)
    inflated, again = promised()
    assert inflated > 2 * own
    assert again == pytest.approx(adjusted, rel=0.15)


def test_a_newer_models_steady_month_does_not_clear_an_older_one(faded, study):
    older = health(study).model_id[0]
    world(7)[["id", "x", "y"]].to_parquet(study.parent / "history.parquet")
    promote_new(study)
    work_a_month(study, 4, 1)
    assert health(study).verdict[3] == "steady"
    assert command("promote", study, older) == 0
    call(flows.score, study)
    assert WORSE in warnings_of(study, "score")


def test_each_list_may_have_its_own_file_of_outcomes(study):
    second = STUDY[STUDY.index("[[campaigns]]") :].replace('"calls"', '"letters"')
    study.write_text(f"{study.read_text()}\n{second}contacts = 300")
    people = work_a_month(study, 4, 0.2)
    before = health(study).iloc[3]
    listed = latest(study, "targets").query("campaign == 'letters'")
    people[people.id.isin(listed.entity_id)].to_parquet(study.parent / "out.parquet")
    call(flows.outcomes, study, "out.parquet", list_id="L5")
    after = health(study).iloc[3]
    assert (after.verdict, after.events) == ("worse", pytest.approx(before.events))


def test_a_few_outcomes_of_a_later_list_from_the_same_scores_clear_nothing(faded, study):
    call(flows.plan, study, as_of=DAY + timedelta(250), use=True)
    people, listed = faded[1][-1], latest(study, "targets")
    people[people.id.isin(listed.entity_id)][:30].to_parquet(study.parent / "out.parquet")
    call(flows.outcomes, study, "out.parquet", list_id="L4")
    assert list(health(study).verdict) == ["steady", "worse", "worse"]


def test_events_that_come_in_first_change_no_plan(study):
    people = world(4)
    people[["id", "x"]].to_parquet(study.parent / "today.parquet")
    call(flows.score, study)
    call(flows.plan, study, as_of=DAY + timedelta(124), use=True)
    before = latest(study, "campaigns").iloc[0]
    people[(people.y == 1) | (people.index % 4 == 0)].to_parquet(study.parent / "out.parquet")
    call(flows.outcomes, study, "out.parquet", list_id="L4")
    assert "reported first" in warnings_of(study, "outcomes")
    assert health(study).verdict[3] == "too few"
    call(flows.plan, study, as_of=DAY + timedelta(124))
    assert latest(study, "campaigns").expected_events[0] == pytest.approx(before.expected_events)


def test_a_small_run_is_joined_only_by_its_like_since_the_last_worse():
    said = [("steady", 1), ("worse", 1), ("too few", 0.05), ("too few", 0.95)]
    rows = [{"as_of": DAY, "verdict": verdict, "covered": covered} for verdict, covered in said]
    assert poolable(rows, DAY, 1) == [rows[3], rows[1]]
    assert poolable(rows, DAY, 0.05) == [rows[2]]


def test_risks_that_were_too_high_do_not_refute_a_true_effect():
    """The lists were planned at risks of 30%. Controls had 10%, and contact prevented half."""
    plan = {"campaign": "calls", "goal": "prevent", "events_prevented": 50, "expected_events": 100}
    pool = plan | {"assumed_rate": 0.3, "control_events": 100, "control_people": 1000}
    pool |= {"rate_drop": 0.05, "rate_drop_low": 0.03, "rate_drop_high": 0.07}
    assert refuting_effect(plan, [pool]) is None
    assert refuting_effect(plan | {"events_prevented": 90}, [pool])["needed_rate_drop"] == 0.09


def test_the_measured_total_leaves_out_a_list_whose_controls_have_no_outcomes():
    pool = {"campaign": "calls", "contact_people": 1200}
    pool |= {"rate_drop": 0.05, "rate_drop_low": 0.01, "rate_drop_high": 0.1}
    total = measured_total([pool], [{"campaign": "calls", "contact_people": 400}] * 2)
    expected = {"contacts": 800, "events": 40, "events_low": 8, "events_high": 80}
    assert total == pytest.approx(expected)


def test_a_model_of_another_event_starts_with_no_record(study):
    world(0)[["id", "x"]].assign(z=world(0).y).to_parquet(study.parent / "history.parquet")
    study.write_text(study.read_text().replace('label = "y"', 'label = "z"'))
    call(flows.train, study)
    track = read_summary(load_study(study)).track
    assert (track.health, track.alarm) == ([], None)


def test_the_same_events_count_once(study):
    call(flows.outcomes, study, "out.parquet", list_id="L3", replace=True)
    assert len(health(study)) == 3
    call(flows.score, study)
    call(flows.plan, study, as_of=DAY + timedelta(94), use=True)
    call(flows.outcomes, study, "out.parquet", list_id="L4")
    assert list(health(study).new_share) == [1, 1, 1, 0]


def test_a_plan_for_an_earlier_day_knows_no_later_outcomes(study):
    call(flows.plan, study, as_of=DAY + timedelta(40))
    assert WORSE not in warnings_of(study, "plan")


def test_the_report_opens_with_the_verdict_and_adds_up_the_programme(faded, study):
    assert command("report", study) == 0
    page = study.with_name("study-report.html").read_text(encoding="utf-8")
    assert page.count(WORSE) == 1
    assert page.index(WORSE) < page.index("<section")
    people = pd.concat(month.id[month.is_called] for month in faded[1]).nunique()
    assert f"the programme has cost £1,800, for {people:,} people." in page
    assert all(f'id="chart-over-time-{name}"' in page for name in ("found", "lift", "effect"))
    assert "For &lt;b&gt;nurses&lt;/b&gt;." in page[page.index('id="about"') :]


def test_worse_stands_until_a_steady_month():
    rows = [{"verdict": verdict} for verdict in ("worse", "too few", "rate moved", "steady")]
    assert standing_alarm(rows[:3]) is rows[0]
    assert standing_alarm(rows) is None


@pytest.mark.parametrize(("last_day", "is_later"), [(-90, False), (-60, False), (-10, True)])
def test_dated_labels_are_later_if_they_reach_into_the_judged_outcomes(faded, last_day, is_later):
    settings = (
        load_study(faded[0]).model_dump_json().replace('"horizon_days":0', '"horizon_days":30')
    )
    same = {"settings": settings, "finished_at": datetime(2031, 1, 1), "first_day": date.min}
    same |= dict.fromkeys(("cases", "sampled_rows", "sampled_cases", "new_cases", "has_ids"), 1)
    judged, current = (
        LearntLabels(**same, last_day=DAY + timedelta(days)) for days in (-90, last_day)
    )
    row = {"is_dated": True, "as_of": DAY}
    assert has_learnt_since(row, judged=judged, current=current) == is_later


def test_a_sign_goes_before_money_and_letters_after_it():
    assert (money(1200, "$"), money(5.5, "kr"), money(None, "$")) == ("$1,200", "5.50 kr", "n/a")
    assert rough_money(-1234, "€") == "-€1,200"
