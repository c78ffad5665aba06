-- One row per entity in some shards and each of the given days on which it is at risk.
with days as (
    select unnest({days}::date[]) as as_of
),

horizons as (
    select
        as_of,
        as_of + unnest(range({horizon_days}))::integer as covered_day
    from days
),

had_event as (
    select distinct
        events.risklist_id,
        horizons.as_of
    from {predicted} as events
    inner join horizons on events.risklist_day = horizons.covered_day
    where risklist_shard between {low} and {high} and risklist_known_on < {known_before}::date
)

select
    stays.risklist_shard,
    stays.risklist_id as entity_id,
    days.as_of as observed_at,
    {draw} as draw,
    (had_event.risklist_id is not null) != {absent} as is_case
from {stays} as stays
inner join days on stays.risklist_enters <= days.as_of and stays.risklist_until > days.as_of
left join had_event on stays.risklist_id = had_event.risklist_id and days.as_of = had_event.as_of
where stays.risklist_shard between {low} and {high}
