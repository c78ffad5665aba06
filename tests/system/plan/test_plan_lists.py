from datetime import date, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pytest
from scored_studies import (
    SIZE,
    campaign,
    change,
    command,
    configure,
    latest,
    population,
    risks,
    scored_study,
    targets,
    warnings_of,
)
from studies import query

from risklist import flows, limits
from risklist.errors import SettingsError
from risklist.tasks.plan import shortlist

pytestmark = pytest.mark.usefixtures("prefect_api", "plain_flows")

MIX = """interventions = [
    { name = "text", cost = 0.5, efficacy = 0.03 },
    { name = "call", cost = 2, efficacy = 0.09 },
    { name = "visit", cost = 20, efficacy = 0.3 },
]"""
LISTED = ["campaign", "entity_id", "rank", "intervention", "arm"]


def replace_risks(study, expression):
    """Set every risk from the number in the id."""
    change(
        study,
        f"""update risklist.scores set risk = {expression.format(n="entity_id::int")};
        update risklist.lift_strata set events = (select sum(risk) from risklist.scores)
        where basis = 'expected' and top_fraction = 1""",
    )


def test_the_worked_mix_comes_out_of_the_flow(tmp_path_factory):
    study = scored_study(tmp_path_factory, campaign(settings="budget = 300", interventions=MIX))
    replace_risks(study, "if({n} < 10, 0.1, if({n} < 50, 0.04, if({n} < 200, 0.01, 0)))")
    flows.plan(study)
    listed, budgets = targets(study), latest(study, "budgets").set_index("intervention")
    assert list(listed.intervention) == ["visit"] * 10 + ["call"] * 40 + ["text"] * 40
    assert list(listed.risk) == [0.1] * 10 + [0.04] * 40 + [0.01] * 40
    assert budgets.cost.to_dict() == {"visit": 200, "call": 80, "text": 20}
    assert budgets.events_prevented.sum() == pytest.approx(0.456)
    curve = latest(study, "budget_curves", "spend").set_index("spend")
    assert curve.events_prevented[300] == pytest.approx(0.456)
    assert curve.events_prevented.is_monotonic_increasing
    assert (curve.cost <= curve.index).all()


def test_the_published_funnel_comes_out_of_the_flow(tmp_path_factory):
    call = 'interventions = [{ name = "call", cost = 2, reach = 0.3, efficacy = 0.3 }]'
    study = scored_study(tmp_path_factory, campaign("a", "budget = 832\nvalue = 1000", call))
    replace_risks(study, "if({n} < 500, 32 / 416, 0.01)")
    flows.plan(study)
    row = latest(study, "budgets").iloc[0]
    assert (row.contacted, row.cost, round(row.cost_per_event_prevented)) == (416, 832, 289)
    assert (row.reached, row.events_prevented, row.net_value) == pytest.approx((124.8, 2.88, 2048))
    assert row.events_prevented_low < row.events_prevented_high
    at_random = 416 * 0.09 * (500 * 32 / 416 + 3500 * 0.01) / SIZE
    assert latest(study, "campaigns").events_prevented_at_random[0] == pytest.approx(at_random)


def test_each_bound_ends_the_list_where_it_should_and_is_named(tmp_path_factory):
    bounds = {"budget": 201, "contacts": 77, "recall": 0.4, "value": 60}
    study = scored_study(
        tmp_path_factory,
        *(campaign(key, f"{key} = {bound}\nallow_overlap = true") for key, bound in bounds.items()),
    )
    flows.plan(study)
    ranked = np.sort(risks(study))[::-1]
    plans = latest(study, "campaigns").set_index("campaign")
    assert list(plans.bound) == list(plans.index)
    assert plans.contacted.to_dict() == {
        "budget": 100,
        "contacts": 77,
        "recall": np.searchsorted(ranked.cumsum(), 0.4 * ranked.sum()) + 1,
        "value": (ranked * 0.3 * 60 > 2).sum(),
    }
    for _, listed in targets(study).groupby("campaign"):
        assert list(listed.risk) == list(ranked[: len(listed)])


def test_people_are_left_out_before_the_cut_and_counted_by_reason(tmp_path_factory):
    screens = """contacts = 100\neligible = "bmi > 24"\nexclude = ["opted_out", "moved.csv"]"""
    study = scored_study(
        tmp_path_factory,
        campaign("first", "contacts = 30"),
        campaign("second", screens),
        top='database = "warehouse.duckdb"',
    )
    everyone = population().set_index("id").assign(risk=risks(study))
    top = list(everyone.risk.nlargest(200).index)
    with duckdb.connect(str(study.parent / "warehouse.duckdb")) as con:
        con.execute("create table opted_out as select unnest($1) as id", [[*top[::4], None]])
    (study.parent / "moved.csv").write_text("\n".join(top[1::4]))
    flows.plan(study)
    lists = dict(list(targets(study).groupby("campaign")))
    eligible = everyone[everyone.bmi > 24]
    allowed = eligible.drop(top[::4] + top[1::4], errors="ignore")
    free = allowed.drop(lists["first"].entity_id, errors="ignore")
    assert set(lists["second"].entity_id) <= set(free.index)
    assert list(lists["second"].risk) == list(free.risk.nlargest(100))
    reasons = latest(study, "exclusions").set_index(["campaign", "reason"]).people["second"]
    assert reasons.to_dict() == {
        "ineligible": SIZE - len(eligible),
        "excluded": len(eligible) - len(allowed),
        "cooldown": 0,
        "other_campaign": len(allowed) - len(free),
    }
    assert "matches no" not in warnings_of(study, "plan")


def test_an_exclusion_list_that_matches_no_one_is_warned_of(tmp_path_factory):
    files = {"strangers.csv": "id\n900012\n900013\n", "empty.csv": "id\n"}
    study = scored_study(tmp_path_factory, campaign(settings=f"budget = 20\nexclude = {[*files]}"))
    for name, text in files.items():
        (study.parent / name).write_text(text)
    flows.plan(study)
    assert "strangers.csv matches no scored id" in warnings_of(study, "plan")
    assert "empty.csv has no ids" in warnings_of(study, "plan")
    assert len(targets(study)) == 10


@pytest.mark.parametrize(
    ("condition", "message"),
    [("agee > 3", "no column 'agee'.*age"), ("true); select (1", "eligible condition")],
)
def test_a_wrong_condition_is_a_mistake_in_the_settings(tmp_path_factory, condition, message):
    study = scored_study(tmp_path_factory, campaign("a", f'budget = 2\neligible = "{condition}"'))
    with pytest.raises(SettingsError, match=message):
        flows.plan(study)
    assert targets(study).empty


def test_controls_cost_nothing_and_keep_their_arm_when_the_budget_changes(tmp_path_factory):
    study = scored_study(tmp_path_factory, campaign(settings="budget = 1600\ncontrol_share = 0.2"))
    flows.plan(study)
    small, plan = targets(study), latest(study, "campaigns").iloc[0]
    assert small.arm.value_counts().to_dict() == {"contact": 800, "control": plan.controls}
    assert plan.cost == 1600
    assert 150 < plan.controls < 250
    assert plan.expected_events == pytest.approx(small.risk[small.arm == "contact"].sum())
    rate, drop = plan.expected_events / 800, plan.detectable_drop
    variance = rate * (1 - rate) / plan.controls + (rate - drop) * (1 - rate + drop) / 800
    assert drop / np.sqrt(variance) == pytest.approx(1.96 + 0.8416, abs=1e-3)
    flows.plan(study, Decimal(3000))
    assert latest(study, "campaigns").contacted[0] == 1500
    pd.testing.assert_frame_equal(targets(study)[LISTED].head(len(small)), small[LISTED])
    assert query(study, "from risklist.runs").flow.value_counts().to_dict() == {
        "train": 1,
        "score": 1,
        "plan": 2,
    }


def test_ties_break_by_the_seed_and_not_by_row_or_id_order(tmp_path_factory):
    study = scored_study(tmp_path_factory, campaign())
    replace_risks(study, "0.05")
    flows.plan(study)
    first = list(targets(study).entity_id)
    assert 0.4 < np.mean([int(entity_id) for entity_id in first]) / SIZE < 0.6
    change(
        study,
        """create temp table kept as from risklist.scores; delete from risklist.scores;
        insert into risklist.scores from kept order by entity_id desc""",
    )
    flows.plan(study)
    assert list(targets(study).entity_id) == first
    flows.plan(configure(study, campaign(), top="seed = 1"))
    assert len(set(targets(study).entity_id) & set(first)) < 15


def test_a_short_first_shortlist_does_not_change_the_list(tmp_path_factory, monkeypatch):
    study = scored_study(
        tmp_path_factory,
        campaign("mix", "budget = 2500\ncontrol_share = 0.3", MIX),
        campaign("recall", "recall = 0.1\ncontrol_share = 0.1"),
    )
    flows.plan(study)
    whole = targets(study)[LISTED]
    monkeypatch.setattr(shortlist, "FIRST_SHORTLIST", 7)
    flows.plan(study)
    pd.testing.assert_frame_equal(targets(study)[LISTED], whole)
    monkeypatch.setattr(limits, "LIST_PEOPLE", 50)
    with pytest.raises(SettingsError, match="limit of 50 people"):
        flows.plan(study)


def test_only_the_top_of_the_population_is_sorted(tmp_path_factory, monkeypatch):
    study, write, offered = scored_study(tmp_path_factory, campaign()), shortlist.write_parquet, []

    def counting(con, query, file, /, **values):
        if "size" in values:
            offered.append(len(con.execute(query, values | {"size": SIZE}).fetchall()))
        write(con, query, file, **values)

    monkeypatch.setattr(shortlist, "FIRST_SHORTLIST", 150)
    monkeypatch.setattr(shortlist, "write_parquet", counting)
    flows.plan(study)
    assert 150 <= sum(offered) < 200


def test_a_campaign_with_no_one_to_contact_leaves_an_empty_list(tmp_path_factory):
    study = scored_study(
        tmp_path_factory,
        campaign("nobody", 'budget = 50\neligible = "age > 200"\ncontrol_share = 0.1', MIX),
        campaign("penniless", "budget = 0\ncontrol_share = 0.5"),
        data='carry = ["bmi"]',
    )
    flows.plan(study)
    plans = latest(study, "campaigns", "position")
    assert targets(study).empty
    assert plans[["bound", "contacted", "controls", "cost"]].to_numpy().tolist() == [
        ["eligible", 0, 0, 0],
        ["budget", 0, 0, 0],
    ]
    assert "No one is eligible for nobody" in warnings_of(study, "plan")


def test_overlapping_campaigns_are_warned_that_their_effects_mix(tmp_path_factory):
    settings = "budget = 200\ncontrol_share = 0.2\nallow_overlap = true"
    study = scored_study(tmp_path_factory, campaign("a", settings), campaign("b", settings))
    with pytest.raises(SettingsError, match="several campaigns"):
        flows.plan(study, Decimal(10))
    flows.plan(study, {"b": Decimal(100)})
    assert list(latest(study, "campaigns", "position").contacted) == [100, 50]
    assert "b may overlap an earlier campaign" in warnings_of(study, "plan")


def test_a_used_list_cools_both_arms_for_exactly_its_days_whatever_the_scores(tmp_path_factory):
    settings = "budget = 200\ncooldown_days = 30\ncontrol_share = 0.2"
    study = scored_study(tmp_path_factory, campaign(settings=settings))

    def listed(day, **options):
        flows.plan(study, as_of=date.fromisoformat(day), **options)
        return list(targets(study).entity_id)

    used = listed("2030-03-01", use=True)
    assert listed("2030-03-01", budget=Decimal(1000))[: len(used)] == used
    assert not set(listed("2030-03-02")) & set(used)
    flows.score(study)
    cooled = listed("2030-03-30")
    assert not set(cooled) & set(used)
    assert latest(study, "campaigns").contacted[0] == 100
    # The what-if with the larger budget cooled no one.
    assert latest(study, "exclusions").people.sum() == len(used)
    assert listed("2030-03-31") == used
    assert listed("2030-01-31") == cooled
    assert listed("2030-01-30") == used


def test_a_nightly_refresh_cools_no_one_until_a_list_is_used_and_says_so(tmp_path_factory):
    study = scored_study(tmp_path_factory, campaign(settings="budget = 200\ncooldown_days = 30"))
    flows.plan(study)
    first = list(targets(study).entity_id)
    flows.refresh(study)
    assert list(targets(study).entity_id) == first
    assert "no one is in cool-down" in warnings_of(study, "plan")
    flows.plan(study, use=True)
    assert list(targets(study).entity_id) == first
    flows.refresh(study)
    assert list(targets(study).entity_id) == first
    flows.refresh(study, as_of=date.today() + timedelta(1))
    assert not set(targets(study).entity_id) & set(first)
    assert "cool-down" not in warnings_of(study, "plan")


def test_control_days_draws_the_arms_anew_and_a_new_seed_is_warned_of(tmp_path_factory, capsys):
    trial = campaign(settings="budget = 2000\ncontrol_share = 0.2\ncontrol_days = 90")
    study = scored_study(tmp_path_factory, trial)

    def controls(day, **options):
        flows.plan(study, as_of=date.fromisoformat(day), **options)
        return set(targets(study).query("arm == 'control'").entity_id)

    first = controls("2030-01-01", use=True)
    assert controls("2030-03-31") == first
    assert len(controls("2030-04-01") & first) / len(first) == pytest.approx(0.2, abs=0.08)
    configure(study, trial, top="seed = 5")
    assert command("show", study) == 0
    assert "were drawn with 0" in " ".join(capsys.readouterr().out.split())
