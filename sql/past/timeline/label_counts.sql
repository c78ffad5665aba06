-- One row per day on which anyone in some shards is at risk.
with days as (
    select unnest({days}::date[]) as as_of
),

alike as (
    select
        risklist_enters,
        risklist_until,
        count(*) as stays
    from {stays}
    group by all
),

at_risk as (
    select
        as_of,
        sum(stays)::bigint as people
    from alike
    inner join days on alike.risklist_enters <= days.as_of and alike.risklist_until > days.as_of
    group by as_of
),

found as (
    select
        observed_at as as_of,
        count(*) as with_event
    from ({with_event})
    group by observed_at
)

select
    at_risk.as_of,
    people,
    if({absent}, people - coalesce(with_event, 0), coalesce(with_event, 0)) as cases
from at_risk
left join found on at_risk.as_of = found.as_of
