"""How often a campaign that does nothing seems to work, on the students' real scores and outcomes.

    python benchmarks/placebo.py WORK_DIR DATA_DIR [SEEDS]

DATA_DIR is as for timeline.py. The students are scored once for each of six months. Each seed then
draws the arms, cuts the monthly lists under quotas and a cool-down, and pools them. No one was ever
contacted, so about 5% of the 95% intervals should exclude zero, as many on each side.
"""

import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from risklist import sql
from risklist.models.campaigns.arm_comparison import ArmCounts, intention_to_treat
from risklist.models.campaigns.pool import Pool, PoolOffers, limits_of
from risklist.settings.loading import load_study

DAYS = [date(2013, 11, 1) + timedelta(30 * month) for month in range(6)]
# No list reaches further down a module's ranking than this, which is checked.
DEEPEST = 600
STUDY = """
[data]
id = "enrolment_id"
person = "student_id"
horizon_days = 30

[timeline]
entities = "{data}/enrolments.csv"
enters = "starts_on"
leaves = "ends_on"
predict = "withdrawals"
once = true

[events.withdrawals]
source = "{data}/withdrawals.csv"
time = "withdrew_on"

[events.submissions]
source = "{data}/submissions.parquet"
time = "submitted_on"

[model]
candidates = ["logistic"]

[[campaigns]]
name = "calls"
contacts = 300
control_share = 0.2
cooldown_days = 60
quotas = {{ by = "module", most = 70 }}
interventions = [{{ name = "call", cost = 5, efficacy = 0.2 }}]
"""
SCORED = """
select runs.as_of, entity_id, student_id as person_id, module, risk,
    coalesce(withdrew_on >= as_of and withdrew_on < as_of + 30, false) as is_case,
    row_number() over (partition by as_of, module order by risk desc, entity_id) as depth
from risklist.scores
join risklist.runs using (run_id)
join read_csv($enrolments, types = {'student_id': 'varchar'}) as e on entity_id = e.enrolment_id
left join read_csv($withdrawals) as w on entity_id = w.enrolment_id
qualify depth <= $deepest
order by as_of, md5(person_id), entity_id
"""


def scored(study: Path, data: Path) -> pd.DataFrame:
    if not (results := study.with_name("results.duckdb")).exists():
        for command, day in [("train", DAYS[0]), *(("score", day) for day in DAYS)]:
            words = [command, study, "--as-of", str(day), "--accept-drift"]
            subprocess.run(
                [sys.executable, "-m", "risklist", *words], check=True, capture_output=True
            )
    files = {name: str(data / f"{name}.csv") for name in ("enrolments", "withdrawals")}
    with duckdb.connect(results, read_only=True) as con:
        return con.execute(SCORED, files | {"deepest": DEEPEST}).df()


def with_arms(con, campaign, seed):
    query = sql.load(
        "plan/arms",
        people="people",
        first_ids="(select '' as id, '' as first_id where false)",
        redraws="(select '' as id, 0 as redraws where false)",
        draw=sql.literal(f"{seed}:arm:"),
        control_limit=str(int(campaign.control_share * 2**64)),
    )
    return con.execute(f"{query} order by place").df()


def monthly_arms(people, campaign):
    last_listed = {}
    for day, rows in people.groupby("as_of"):
        waiting = [p for p, on in last_listed.items() if (day - on).days < campaign.cooldown_days]
        free = rows[~rows.person_id.isin(waiting)]
        groups, modules = pd.factorize(free.module)
        risks = free.risk.to_numpy()
        pool = Pool(
            person=pd.factorize(free.person_id)[0],
            group=groups,
            is_control=free.is_control.to_numpy(),
            risk=risks,
            own_risk=risks,
            value=None,
            cost=np.ones((len(free), 1), int),
            prevented=risks[:, None] * campaign.interventions[0].effect,
        )
        most = np.full(len(modules), float(campaign.quotas.most))
        limits = limits_of(campaign, most=most, least=0 * most)
        listed = free.iloc[PoolOffers.of(pool).choose(limits, with_controls=True).ranked()[0]]
        assert listed.depth.max() < DEEPEST
        last_listed |= dict.fromkeys(listed.person_id, day)
        held, contacted = listed.is_case[listed.is_control], listed.is_case[~listed.is_control]
        yield ArmCounts(
            contact_people=len(contacted),
            contact_events=int(contacted.sum()),
            control_people=len(held),
            control_events=int(held.sum()),
        )


def main(work, data, seeds="200"):
    study, data = Path(work).absolute() / "study.toml", Path(data).absolute() / "students"
    study.parent.mkdir(parents=True, exist_ok=True)
    study.write_text(STUDY.format(data=data))
    campaign, con, effects, singles = load_study(study).campaigns[0], duckdb.connect(), [], []
    con.from_df(scored(study, data).rename_axis("place").reset_index()).create("people")
    for seed in range(int(seeds)):
        lists = list(monthly_arms(with_arms(con, campaign, seed), campaign))
        effects.append(intention_to_treat(lists))
        singles += [intention_to_treat([arms]) for arms in lists]
    for title, found in (("Pools", effects), ("Single lists", singles)):
        drop, low, high = np.array(found).T
        print(
            f"{title}: {np.mean((low > 0) | (high < 0)):.1%} of {len(found)} exclude zero "
            f"({(low > 0).sum()} above, {(high < 0).sum()} below). Mean drop per 1,000: "
            f"{1000 * drop.mean():.2f}, standard error {1000 * drop.std() / len(drop) ** 0.5:.2f}."
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
