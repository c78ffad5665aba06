"""The backtest that a user would otherwise write: DuckDB features, and LightGBM each month.

python benchmarks/lightgbm_baseline.py STUDENTS_DIR TOP FIRST_DAY LAST_DAY
"""

import sys

import duckdb
import lightgbm
import pandas as pd

SPANS = {"30d": "age <= 30", "90d": "age <= 90", "ever": "true"}
TOTALS = ["count(age)", "avg(score)", "min(score)", "sum(weight)", "avg(days_late)"]
MONTHS = """
with months as (
    select e.*, day::date as day,
        coalesce(withdrew_on < day::date + 30, false) as withdraws
    from read_csv($folder || '/enrolments.csv') as e
    left join read_csv($folder || '/withdrawals.csv') using (enrolment_id)
    join range(date '2013-01-01', $last::date + 1, interval 1 month) as days(day)
        on day >= starts_on and day < ends_on and (withdrew_on is null or withdrew_on >= day)
),
totals as (
    select enrolment_id, day, min(age) as days_since_last, arg_min(score, age) as last_score,
        {totals}
    from (
        select s.*, day, day - submitted_on::date as age
        from months join read_parquet($folder || '/submissions.parquet') as s using (enrolment_id)
        where submitted_on < day
    )
    group by enrolment_id, day
)
select * exclude (enrolment_id, student_id, registered_on, starts_on, ends_on),
    day - starts_on as days_in, day - registered_on as days_registered
from months left join totals using (enrolment_id, day)
order by day, enrolment_id
"""

folder, top, first, last = sys.argv[1:]
totals = [
    f"{total} filter (where {span}) as total_{place}_{name}"
    for name, span in SPANS.items()
    for place, total in enumerate(TOTALS)
]
query = MONTHS.format(totals=", ".join(totals))
rows = duckdb.execute(query, {"folder": folder, "last": last}).df()
days, labels = rows.pop("day"), rows.pop("withdraws")
rows = rows.astype(dict.fromkeys(rows.select_dtypes("str"), "category"))
found = 0
for day in pd.date_range(first, last, freq="MS"):
    known, today = days <= day - pd.Timedelta(days=30), days == day
    model = lightgbm.LGBMClassifier(verbose=-1).fit(rows[known], labels[known])
    risks = pd.Series(model.predict_proba(rows[today])[:, 1], labels[today].index)
    found += labels[risks.nlargest(int(top)).index].sum()
print(f"LightGBM finds {found:,} of {labels[days >= first].sum():,}")
