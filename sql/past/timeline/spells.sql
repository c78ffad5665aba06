-- One row per spell in some shards: a part of a stay in which the entity has a recent event.
with active as (
    select distinct
        risklist_id,
        risklist_known_on + 1 as first_day,
        risklist_day + $active_days::integer + 1 as end_day
    from {events}
    where is_predicted or not $absent
),

marked as (
    select
        *,
        coalesce(first_day > max(end_day) over (
            partition by risklist_id order by first_day, end_day
            rows between unbounded preceding and 1 preceding
        ), true) as is_return
    from active
    where first_day < end_day
),

numbered as (
    select
        *,
        count(*) filter (where is_return) over (
            partition by risklist_id order by first_day, end_day
        ) as spell
    from marked
),

spells as (
    select
        risklist_id,
        min(first_day) as first_day,
        max(end_day) as end_day
    from numbered
    group by risklist_id, spell
)

select
    stays.risklist_shard,
    stays.risklist_id,
    stays.risklist_key,
    stays.risklist_digest,
    greatest(stays.risklist_enters, spells.first_day) as risklist_enters,
    least(stays.risklist_until, spells.end_day) as risklist_until
from {stays} as stays
inner join spells
    on
        stays.risklist_key = spells.risklist_id
        and stays.risklist_enters < spells.end_day
        and stays.risklist_until > spells.first_day
order by stays.risklist_shard
