from dataclasses import replace
from datetime import date, timedelta
from hashlib import md5

import numpy as np
import pandas as pd
import pytest
from grouped_studies import DATA, configure, grouped_study, rows
from openpyxl import load_workbook
from released import released_study
from scipy.optimize import linprog
from scipy.sparse import coo_array, vstack
from scored_studies import campaign, command, latest, risks, targets, warnings_of
from studies import query

import risklist
from risklist import flows
from risklist.models.reasons.shapley import Background

pytestmark = pytest.mark.usefixtures("prefect_api")

TODAY = rows(1).set_index("id")
OPTIONS = """interventions = [
  { name = "call", cost = 2, efficacy = 0.2, eligible = "phone is not null" },
  { name = "visit", cost = "fare", efficacy = 0.5 },
]"""
TAILORED = campaign(
    settings="""budget = 900
value = "spend"
control_share = 0.2
exclude = "opt_outs.csv"
cooldown_days = 60
quotas = { by = "region", source = "quotas.csv" }""",
    interventions=OPTIONS,
)


@pytest.fixture(scope="module")
def planned(prefect_api, tmp_path_factory):
    study = grouped_study(tmp_path_factory, TAILORED)
    study.with_name("opt_outs.csv").write_text("owner\nP0000\n")
    study.with_name("quotas.csv").write_text("Group,Most,Least\nNorth,30,\nWales,,60\n")
    flows.plan(study)
    return study


def listed(study):
    return targets(study).join(TODAY, on="entity_id")


def test_the_list_keeps_every_limit_and_is_as_good_as_a_linear_programs(planned):
    people = listed(planned)
    contacts = people[people.arm == "contact"]
    is_visit = contacts.intervention == "visit"
    cost, effect = contacts.fare.where(is_visit, 2), np.where(is_visit, 0.5, 0.2)
    totals = latest(planned, "campaigns").iloc[0]
    assert people.owner.is_unique
    assert people.person_id.equals(people.owner)
    assert people.phone[people.intervention == "call"].notna().all()
    assert contacts.region.value_counts()[["North", "Wales"]].tolist() == [30, 60]
    assert cost.sum() == pytest.approx(totals.cost)
    assert 898 < totals.cost <= 900
    assert totals.events_prevented == pytest.approx(contacts.risk @ effect)
    net = (contacts.risk * contacts.spend) @ effect - cost.sum()
    assert totals.net_value == pytest.approx(net, abs=1e-3)
    assert latest(planned, "quotas").set_index("group_name").binds.dropna().to_dict() == {
        "North": "most",
        "Wales": "least",
    }

    held = {*people.owner[people.arm == "control"], "P0000"}
    others = TODAY.assign(risk=risks(planned))[~TODAY.owner.isin(held)]
    offers = pd.concat(
        [others.dropna(subset="phone").assign(fare=2.0, effect=0.2), others.assign(effect=0.5)]
    )
    each = coo_array((np.ones(len(offers)), (pd.factorize(offers.owner)[0], range(len(offers)))))
    shared = np.array([offers.fare, offers.region == "North", -1 * (offers.region == "Wales")])
    gains = offers.risk * offers.spend * offers.effect - offers.fare
    best = linprog(-gains, vstack([shared, each]), [900, 30, -60, *np.ones(each.shape[0])])
    assert net == pytest.approx(-best.fun, rel=0.005)


def test_reasons_are_the_largest_contributions(planned):
    people = targets(planned).set_index("entity_id")
    drawn = sorted(TODAY.index, key=lambda name: md5(f"sample:{name}".encode()).digest()[:7:-1])
    model, others, own = (
        risklist.load_model(planned),
        TODAY.loc[drawn[:2000]],
        TODAY.loc[people.index],
    )
    parts = replace(model, _background=Background(model._coded(others))).explain(own)
    is_ordinary = own[parts.columns].apply(
        lambda cells: (
            cells.map(others[cells.name].value_counts(normalize=True, dropna=False)) > 2 / 3
        )
    )
    for name in own[parts.columns].select_dtypes("number"):
        is_ordinary[name] |= own[name] == others[name].quantile(interpolation="lower")
    telling, parts = parts.mask(is_ordinary).stack(), parts.stack()
    expected = telling[telling > 1e-9].groupby(level=0, group_keys=False).nlargest(3)
    found = latest(planned, "reasons", "entity_id, position").set_index(["entity_id", "feature"])
    assert found.contribution.to_dict() == pytest.approx(expected.to_dict())
    assert (found.groupby("entity_id").contribution.diff().dropna() <= 0).all()
    drivers = latest(planned, "drivers").set_index("feature").mean_contribution
    contacts = people.index[people.arm == "contact"]
    assert drivers.to_dict() == pytest.approx(parts[contacts].groupby(level=1).mean().to_dict())
    given = found.loc[contacts.intersection(found.index.levels[0])].groupby("feature").size()
    assert len(contacts) < len(people)
    for table in ("drivers", "common_reasons"):
        counted = latest(planned, table).query("people > 0").groupby("feature").people.sum()
        assert counted.to_dict() == given.to_dict()


def test_the_list_is_audited_and_so_are_held_out_rows_at_its_cut(planned):
    audits = (
        latest(planned, "audits").query("column_name == 'sex'").set_index(["basis", "group_name"])
    )
    everyone = TODAY.assign(
        risk=risks(planned), is_listed=TODAY.index.isin(targets(planned).entity_id)
    )
    women = everyone[everyone.sex == "F"]
    found = audits.loc["expected", "F"]
    assert (found.people, found.listed) == pytest.approx((len(women), women.is_listed.sum()))
    assert found.recall == pytest.approx(women.risk[women.is_listed].sum() / women.risk.sum())
    assert found.events_missed == pytest.approx(women.risk[~women.is_listed].sum())
    assert audits.loc["holdout"].listed.sum() == pytest.approx(everyone.is_listed.sum(), abs=1)


def test_a_month_for_whole_people_from_export_to_outcomes(planned, capsys):
    first, file = listed(planned), planned.with_name("list.xlsx")
    leaver = first[first.arm == "contact"].iloc[0]
    # The opt-out names the person's other row, which is on no list.
    other = f"{int(leaver.entity_id) ^ 1:06}"
    planned.with_name("opt_outs.csv").write_text(f"id\n{other}\n")
    assert command("export", planned, "-o", file) == 0
    sheet = load_workbook(file).active
    header, *lines = sheet.values
    assert header[5:] == ("reason_1", "reason_2", "reason_3", "list_id", "listed_on", "status")
    assert len(lines) == (first.arm == "contact").sum() - 1
    assert leaver.entity_id not in [line[2] for line in lines]
    reasons = latest(planned, "reasons").query("position == 1").set_index("entity_id").text
    assert [line[5] for line in lines] == [reasons.get(line[2]) for line in lines]
    assert (sheet.freeze_panes, sheet["D2"].number_format) == ("A2", "0.0%")
    assert sheet.column_dimensions["F"].width > len(lines[0][5])

    TODAY.event.reset_index().to_parquet(planned.with_name("later.parquet"))
    flows.outcomes(planned, "later.parquet")
    wales = latest(planned, "audits").set_index(["basis", "group_name"]).loc["observed", "Wales"]
    cases = TODAY.query("region == 'Wales' and event == 1").index
    members = set(first.entity_id) - {leaver.entity_id}
    assert (wales.events, wales.calibration_gap) == (len(cases), "higher")
    assert wales.recall == pytest.approx(cases.isin(members).mean())
    capsys.readouterr()
    assert (
        command("show", planned, "--all")
        == command("report", planned, "-o", file.with_suffix(".html"))
        == 0
    )
    for text in (" ".join(capsys.readouterr().out.split()), file.with_suffix(".html").read_text()):
        assert "the least for Wales (60, against" in text
        assert "is Wales, the model understates the risk" in text
        assert text.count("It is not a cause") == 1
        assert "group_name" not in text

    # Next month everyone's rows have new ids, and the plan is a plain one.
    renamed = rows(1).drop(columns="event").assign(id=lambda frame: "N" + frame.id)
    renamed.to_parquet(planned.with_name("today.parquet"))
    configure(planned, campaign(settings="budget = 900\ncontrol_share = 0.2\ncooldown_days = 60"))
    flows.score(planned)
    flows.plan(planned, as_of=date.today() + timedelta(31))
    assert targets(planned).person_id.is_unique
    assert set(targets(planned).person_id) & set(first.owner) <= {leaver.owner}
    flows.plan(planned, as_of=date.today() + timedelta(151))
    arms = targets(planned).merge(first, on="person_id")
    assert len(arms) > 100
    assert arms.arm_x.equals(arms.arm_y)


def test_a_changed_population_loses_reasons_and_a_wrong_value_stops_the_plan(tmp_path_factory):
    study = grouped_study(tmp_path_factory, campaign(), campaign("second"), data=DATA)
    today = rows(1).drop(columns="event")
    today.loc[::2, ["age", "spend"]] = 18, -1
    today.to_parquet(study.with_name("today.parquet"))
    flows.plan(study)
    people = targets(study)
    assert people.person_id.is_unique
    assert set(latest(study, "reasons").entity_id) == {i for i in people.entity_id if int(i) % 2}
    assert "have changed since they were scored" in warnings_of(study, "plan")

    configure(study, campaign(settings='value = "spend"'))
    with pytest.raises(risklist.SettingsError, match=r"spend is negative for 2,000 .* spend >= 0"):
        flows.plan(study)


def test_an_id_that_repeats_since_scoring_is_never_listed_or_explained_twice(tmp_path_factory):
    study = grouped_study(tmp_path_factory, campaign())
    today = rows(1).drop(columns="event")
    pd.concat([today, today[::2]]).to_parquet(study.with_name("today.parquet"))
    flows.plan(study)
    assert set(latest(study, "reasons").entity_id) == {
        i for i in targets(study).entity_id if int(i) % 2
    }
    configure(study, campaign(settings='value = "spend"'))
    with pytest.raises(risklist.RisklistError, match="2,000 rows now repeat an earlier id"):
        flows.plan(study)


def test_an_opt_out_that_names_a_row_long_gone_outlasts_pruning(tmp_path_factory):
    study = grouped_study(tmp_path_factory, campaign(settings='budget = 200\nexclude = "out.csv"'))
    riskiest = risks(study).idxmax()
    gone = f"{int(riskiest) ^ 1:06}"
    study.with_name("out.csv").write_text(f"id\n{gone}\n")
    TODAY.drop(gone).drop(columns="event").reset_index().to_parquet(study.parent / "today.parquet")
    flows.score(study)
    assert command("prune", study, "--keep", 1) == 0
    assert len(query(study, "from risklist.persons")) == len(TODAY)
    flows.plan(study)
    assert riskiest not in set(targets(study).entity_id)


def test_the_first_releases_model_gives_reasons(tmp_path):
    study = released_study(tmp_path)
    flows.plan(study)
    assert set(latest(study, "reasons").entity_id) == set(targets(study).entity_id)


def test_rows_are_not_tied_to_people_by_a_column_that_was_never_recorded(tmp_path_factory, capsys):
    study = grouped_study(tmp_path_factory, campaign())
    flows.plan(study)
    configure(study, campaign(), data=DATA.replace('"owner"', '"phone"'))
    with pytest.raises(risklist.RisklistError, match="was not phone when the scores were made"):
        flows.plan(study)
    assert command("export", study, "-o", study.with_name("list.csv")) == 1
    assert "was not phone when the plan was made" in " ".join(capsys.readouterr().err.split())
    assert not study.with_name("list.csv").exists()
