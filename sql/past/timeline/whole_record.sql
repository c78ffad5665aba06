-- One row per screened entity, in order: what one event table holds on it, from all days.
-- Days count from 1970.
with events as (
    select * from {events}
    where risklist_day < $end_day and risklist_id in (select risklist_key from {screened})
),

totals as (
    select
        risklist_id,
        max(risklist_day) as last_day,
        {sums}
    from events
    group by risklist_id
),

event_days as (
    select distinct
        risklist_id,
        risklist_day
    from events
    where risklist_day >= $first_day
)

select
    (event_days.risklist_day - date '1970-01-01')::double as first_day,
    (totals.last_day - date '1970-01-01')::double as last_day,
    totals.* exclude (risklist_id, last_day)
from {screened} as screened
asof left join event_days
    on
        screened.risklist_key = event_days.risklist_id
        and screened.risklist_enters <= event_days.risklist_day
left join totals on screened.risklist_key = totals.risklist_id
order by screened.risklist_id
