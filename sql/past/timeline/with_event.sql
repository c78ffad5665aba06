-- One row per entity in some shards and each of the given days on which it is at risk and has a
-- predicted event within the horizon. Days are listed last: a short stay has few of an event's.
with days as (
    select unnest({days}::date[]) as as_of
),

-- The given days from which an event of each day lies within the horizon.
calendar as (
    select
        days.as_of + offsets.later::integer as risklist_day,
        min(days.as_of) as first_day,
        max(days.as_of) as last_day
    from days
    cross join range({horizon_days}) as offsets (later)
    group by all
),

-- Each begins after the one before it, so that no day is found twice.
stretches as (
    select
        risklist_id,
        last_day,
        greatest(
            min(first_day), lag(last_day) over (partition by risklist_id order by last_day) + 1
        ) as first_day
    from {predicted} as events
    inner join calendar on events.risklist_day = calendar.risklist_day
    where risklist_known_on < {known_before}::date
    group by risklist_id, last_day
),

in_stays as (
    select
        stays.risklist_shard,
        stays.risklist_id as entity_id,
        stays.risklist_digest,
        greatest(stays.risklist_enters, stretches.first_day) as first_day,
        least(stays.risklist_until, stretches.last_day + 1) as end_day
    from {stays} as stays
    inner join stretches
        on
            stays.risklist_key = stretches.risklist_id
            and stays.risklist_enters <= stretches.last_day
            and stays.risklist_until > stretches.first_day
)

select
    in_stays.risklist_shard,
    in_stays.entity_id,
    days.as_of as observed_at,
    in_stays.risklist_digest
from in_stays
inner join days on in_stays.first_day <= days.as_of and in_stays.end_day > days.as_of
