-- One row per entity in some shards and each of the given days on which it is at risk. The two
-- labels are found apart, so that a row whose draw is too high is never looked up.
with days as (
    select unnest({days}::date[]) as observed_at
),

with_event as materialized (
    select * from ({with_event})
),

at_risk as (
    select
        stays.risklist_shard,
        stays.risklist_id as entity_id,
        days.observed_at,
        {draw} as draw
    from {stays} as stays
    inner join days
        on stays.risklist_enters <= days.observed_at and stays.risklist_until > days.observed_at
)

select
    * exclude (risklist_digest),
    {draw} as draw,
    not {absent} as is_case
from with_event
union all
select
    at_risk.*,
    {absent} as is_case
from at_risk
anti join with_event
    on at_risk.entity_id = with_event.entity_id and at_risk.observed_at = with_event.observed_at
