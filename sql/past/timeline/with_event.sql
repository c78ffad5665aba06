-- One row per entity in some shards and each of the given days on which it is at risk and has a
-- predicted event within the horizon.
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

foreseen as (
    select distinct
        event_days.risklist_id,
        days.as_of
    from event_days
    inner join days
        on
            event_days.risklist_day >= days.as_of
            and event_days.risklist_day < days.as_of + {horizon_days}
)

select
    stays.risklist_shard,
    stays.risklist_id as entity_id,
    foreseen.as_of as observed_at,
    stays.risklist_digest
from {stays} as stays
inner join foreseen
    on
        stays.risklist_key = foreseen.risklist_id
        and stays.risklist_enters <= foreseen.as_of
        and stays.risklist_until > foreseen.as_of
