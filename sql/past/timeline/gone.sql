-- One row per entity that has left by a day or, with `once`, had the event before it. Nothing
-- that became known from $as_of on counts. The end of timeline.stay_days is not leaving.
with last_events as (
    select
        risklist_id,
        max(risklist_day) as last_day
    from {predicted}
    where $once and risklist_day < $day and risklist_known_on < $as_of
    group by risklist_id
)

select stays.risklist_id as entity_id
from {stays} as stays
left join last_events on stays.risklist_key = last_events.risklist_id
where risklist_enters <= $day
group by stays.risklist_id
having
    bool_and(coalesce(risklist_leaves <= least($day::date, $as_of::date), false))
    or bool_or(last_day >= risklist_counted_from)
