import itertools
from datetime import date, timedelta

import duckdb
import numpy as np
import pandas as pd
import pytest
from released import read, released_study
from scored_studies import SIZE, campaign, command, latest, risks, scored_study, targets
from studies import query

from risklist import CheckError, SettingsError, flows
from risklist.settings.loading import load_study
from risklist.tasks.store.lists import used_lists
from risklist.tasks.store.results_file import writing
from risklist.tasks.store.summary import read_summary

pytestmark = pytest.mark.usefixtures("prefect_api", "plain_flows")

TRIAL = "budget = 600\ncontrol_share = 0.3"
EFFECT = 0.5 * 0.6


def happen(study, seed=0, known=SIZE):
    """Draw outcomes at the scored risks, cut by the campaign's effect in the contact arm."""
    risk, listed = risks(study), targets(study)
    contacted = risk.index.isin(listed["entity_id"][listed["arm"] == "contact"])
    event = np.random.default_rng(seed).random(SIZE) < risk * (1 - EFFECT * contacted)
    outcomes = pd.DataFrame({"id": risk.index, "event": np.where(event, "yes", "no")})
    outcomes[:known].to_csv(study.parent / "later.csv", index=False)
    return event[:known]


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    study = scored_study(tmp_path_factory, campaign(settings=TRIAL))
    flows.plan(study, use=True)
    events = happen(study, known=3000)
    flows.outcomes(study, "later.csv")
    return study, events


def test_observed_strata_count_only_known_outcomes(measured):
    study, events = measured
    observed = "from risklist.latest_lift_strata where basis = 'observed' and top_fraction = 1"
    everyone = query(study, observed).iloc[0]
    assert (everyone["people"], everyone["events"]) == (3000, events.sum())
    assert everyone["predicted_events"] == pytest.approx(risks(study)[events.index].sum())
    run = latest(study, "runs").set_index("flow").loc["outcomes"]
    assert run["unknown_labels"] == SIZE - 3000
    bins = query(study, "from risklist.latest_calibration where basis = 'observed'")
    assert (bins["people"].sum(), bins["events"].sum()) == (3000, events.sum())


def test_the_effect_is_the_difference_between_the_arms(measured):
    study, events = measured
    listed = targets(study).set_index("entity_id")
    arms = events.groupby(listed["arm"]).agg(["size", "sum", "mean"])
    effect = latest(study, "effects").set_index("scope").loc["run"]
    for arm in ("contact", "control"):
        assert [effect[f"{arm}_people"], effect[f"{arm}_events"]] == list(arms.loc[arm][:2])
    assert effect["rate_drop"] == pytest.approx(arms["mean"]["control"] - arms["mean"]["contact"])
    assert effect["unknown_people"] == len(listed) - arms["size"].sum()
    assumed = EFFECT * listed["risk"][listed["arm"] == "contact"].mean()
    assert effect["assumed_rate_drop"] == pytest.approx(assumed)


def test_show_says_what_is_unknown_and_that_few_cannot_tell(measured, capsys):
    assert command("show", measured[0], "--all") == 0
    said = capsys.readouterr().out
    assert "known for 3,000 people, and still unknown for 1,000" in said
    assert "Too few people to tell" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,event\nx,0\ny,1\n", "No outcome has the id of a scored person"),
        ("id,event\n1,0\n2,1\n", "but for how they were saved, such as '1' and '000001'"),
        ("id,event\n000001,1\n000002,1\n", "list those with no event too"),
        ("id,event\n000001,0\n000001,1\n", "repeat another's id"),
    ],
)
def test_outcomes_that_would_mislead_are_refused(tmp_path_factory, text, message):
    study = scored_study(tmp_path_factory)
    (study.parent / "later.csv").write_text(text)
    with pytest.raises(CheckError, match=message):
        flows.outcomes(study, "later.csv")


def test_outcomes_are_never_guessed_onto_one_of_several_waiting_lists(tmp_path_factory):
    study = scored_study(tmp_path_factory, campaign())
    for day in (date(2030, 1, 1), date(2030, 1, 20)):
        flows.plan(study, as_of=day, use=True)
    events = happen(study).rename("event").rename_axis("id").reset_index()
    with pytest.raises(SettingsError, match=r"(?s)several days.*list L2 .*list L1 "):
        flows.outcomes(study, "later.csv")
    events.assign(list_id="L1", listed_on="2029-06-01").to_csv(study.parent / "later.csv")
    with pytest.raises(SettingsError, match="this study's is of 2030-01-01"):
        flows.outcomes(study, "later.csv")
    events.assign(listed_on="2030-01-20").to_csv(study.parent / "later.csv")
    flows.outcomes(study, "later.csv")
    assert [used.awaits_outcomes for used in used_lists(load_study(study))] == [True, False]
    flows.outcomes(study, "later.csv", list_id="L2")
    happen(study)
    flows.outcomes(study, "later.csv", list_id="2030-01-01")
    assert [found["list_id"] for found in read_summary(load_study(study)).findings] == ["L2", "L1"]


def test_twelve_months_keep_the_cool_down_and_pool_every_list(tmp_path_factory):
    """test_effects.py repeats such years to measure the interval's coverage."""
    study = scored_study(tmp_path_factory, campaign(settings=f"{TRIAL}\ncooldown_days = 90"))
    days, drops, weights = {}, [], []
    for month in range(12):
        day = date(2030, 1, 1) + timedelta(30 * month)
        flows.score(study)
        flows.plan(study, as_of=day, use=True)
        arms = targets(study).groupby("arm")["entity_id"].agg(list)
        assert len(arms["contact"]) == 300
        for entity in arms["contact"]:
            days.setdefault(entity, []).append(day)
        event = pd.Series(happen(study, seed=month), risks(study).index)
        drops.append(event[arms["control"]].mean() - event[arms["contact"]].mean())
        weights.append(1 / (1 / len(arms["control"]) + 1 / 300))
        flows.outcomes(study, "later.csv", list_id=str(day))
    gaps = [(then - day).days for each in days.values() for day, then in itertools.pairwise(each)]
    assert min(gaps) == 90
    pooled = latest(study, "effects").set_index("scope").loc["pooled"]
    assert (pooled["lists"], pooled["contact_people"]) == (12, 3600)
    assert pooled["rate_drop"] == pytest.approx(np.average(drops, weights=weights))


def test_outcomes_of_the_listed_alone_give_their_rate_and_no_lift(tmp_path_factory, capsys):
    study = scored_study(tmp_path_factory, campaign())
    flows.plan(study)
    assert command("export", study, "-o", study.parent / "list.csv") == 0
    listed = pd.read_csv(study.parent / "list.csv", dtype=str)
    listed.assign(event=listed.index % 4 == 0).to_csv(study.parent / "later.csv", index=False)
    assert command("outcomes", study, "--outcomes", study.parent / "later.csv") == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "The list had 25 events among 100 people, a rate of 25%" in said
    assert "Lift cannot be measured" in said
    assert "The effect of contact cannot be measured" in said
    strata = latest(study, "lift_strata").query("basis == 'observed'")
    assert strata[["lift", "band_lift", "recall"]].isna().all(axis=None)


def test_two_lists_from_one_scoring_run_are_each_measured_by_their_list_id(tmp_path_factory):
    study = scored_study(tmp_path_factory, campaign(settings=TRIAL))
    for day in (date(2030, 1, 1), date(2030, 2, 1)):
        flows.plan(study, as_of=day, use=True)
    members = query(study, "from risklist.list_members")
    members["event"] = np.random.default_rng(0).random(len(members)) < 0.2
    members[["entity_id", "list_id", "event"]].to_csv(study.parent / "later.csv", index=False)
    flows.outcomes(study, "later.csv")
    lists = query(study, "from risklist.lists order by list_id")
    assert list(lists["events"]) == list(members.groupby("list_id")["event"].sum())
    pooled = latest(study, "effects").set_index("scope").loc["pooled"]
    assert pooled["contact_events"] + pooled["control_events"] == members["event"].sum()


def test_the_releases_lists_get_ids_and_keep_their_outcomes(tmp_path, capsys):
    study = released_study(tmp_path)
    assert command("lists", study) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()[-2:]]
    assert [[line[0], *line[2:4]] for line in lines] == [
        ["L1", "2026-01-05", "known"],
        ["L2", "2026-02-02", "awaited"],
    ]
    flows.outcomes(study, "outcomes-2026-02-02.csv", list_id="L2")
    members = query(study, "from risklist.list_members")
    for used in query(study, "from risklist.lists").itertuples():
        events = read(study, f"outcomes-{used.listed_on:%Y-%m-%d}.csv").set_index("id")["event"]
        assert used.events == events[members["entity_id"][members["list_id"] == used.list_id]].sum()
    assert latest(study, "effects").set_index("scope")["lists"]["pooled"] == 2


def test_a_list_that_was_counted_from_its_scores_day_is_left_out_until_measured_again(
    tmp_path, capsys
):
    study = released_study(tmp_path, 5)
    assert command("lists", study) == 0
    assert "The outcomes of L2 were counted from another day" in capsys.readouterr().out
    assert list(latest(study, "effects")["lists"]) in ([1], [1, 1])
    assert command("outcomes", study, "--as-of", "2024-10-01") == 0
    assert "pooled over 2 lists" in capsys.readouterr().out
    left = read(study, "cancellations.csv").set_index("member_id").cancelled_on
    members = query(study, "from risklist.list_members where list_id = 'L2'")
    left_on = members.entity_id.map(left).fillna("9999")
    assert list(members.is_gone) == list(left_on < "2024-08-05")
    assert list(members.is_case.fillna(False)) == list(left_on.between("2024-08-05", "2024-09-03"))
    scored = query(study, "from risklist.latest_known_outcomes")
    from_scores = scored.entity_id.map(left).fillna("9999").between("2024-08-01", "2024-08-30")
    assert list(scored.is_case) == list(from_scores)

    # An export for a later day than its scores leaves out those who have left by then.
    assert command("lists", study, "--cancel", "L3") == 0
    assert command("export", study, "-o", tmp_path / "late.csv", "--on", "2024-11-10") == 0
    planned = read(study, "list-2024-10-01.csv").entity_id
    staying = planned[planned.map(left).fillna("9999") >= "2024-11-10"]
    assert list(read(study, "late.csv").entity_id) == list(staying) != list(planned)
    flows.plan(study, as_of=date(2024, 11, 10))
    assert (targets(study).entity_id.map(left).fillna("9999") >= "2024-11-10").all()
    assert latest(study, "exclusions").set_index("reason").people["gone"] > 0


def test_a_list_that_the_release_exported_twice_on_a_day_awaits_nothing(tmp_path):
    study = released_study(tmp_path)
    settings = load_study(study)
    with duckdb.connect(settings.results_path) as con:
        (first,) = con.execute(
            "select arg_min(run_id, recorded_at) from risklist.used_lists"
        ).fetchone()
        for table in ("runs", "campaigns", "targets", "used_lists"):
            con.execute(
                f"insert into risklist.{table} select * replace ('twin' as run_id) "
                f"from risklist.{table} where run_id = ?",
                [first],
            )
        earlier = "recorded_at = recorded_at - interval 1 second"
        con.execute(f"update risklist.used_lists set {earlier} where run_id = 'twin'")
    with writing(settings):
        pass
    assert [used.awaits_outcomes for used in used_lists(settings)] == [False, False, True]
    assert [found["list_id"] for found in read_summary(settings).findings] == ["L2"]
