-- One row per entity in some shards and each of the given days on which it is at risk. Without a
-- key, its label is not known.
with days as (
    select unnest({days}::date[]) as as_of
),

event_days as (
    select distinct
        risklist_id,
        risklist_day
    from {predicted}
    where risklist_known_on < {known_before}::date
),

at_risk as (
    select
        stays.risklist_shard,
        stays.risklist_id,
        stays.risklist_key,
        days.as_of,
        {draw} as draw
    from {stays} as stays
    inner join days on stays.risklist_enters <= days.as_of and stays.risklist_until > days.as_of
    where stays.risklist_shard between {low} and {high} and stays.risklist_key is not null
)

select
    at_risk.risklist_shard,
    at_risk.risklist_id as entity_id,
    at_risk.as_of as observed_at,
    at_risk.draw,
    exists (
        select 1 from event_days
        where
            event_days.risklist_id = at_risk.risklist_key
            and event_days.risklist_day >= at_risk.as_of
            and event_days.risklist_day < at_risk.as_of + {horizon_days}
    ) != {absent} as is_case
from at_risk
