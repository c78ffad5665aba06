-- One row per screened entity, in order: what one event table holds on it, from all days.
-- Days count from 1970.
with totals as (
    select
        screened.risklist_id,
        min(events.risklist_day) filter (
            where events.risklist_day >= greatest(screened.risklist_enters, $first_day::date)
        ) as first_day,
        max(events.risklist_day) as last_day,
        {sums}
    from {events} as events
    inner join {keys} as screened
        on events.risklist_id = screened.risklist_id
    where events.risklist_day < $end_day
    group by screened.risklist_id
)

select
    (totals.first_day - date '1970-01-01')::double as first_day,
    (totals.last_day - date '1970-01-01')::double as last_day,
    totals.* exclude (risklist_id, first_day, last_day)
from {screened} as screened
left join totals on screened.risklist_id = totals.risklist_id
order by screened.risklist_id
