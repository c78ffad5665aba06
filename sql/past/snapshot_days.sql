-- One row per day of a history, for a sample of its entities: their rows, and how many of them
-- had a row on the day before it that has any.
with days as (
    select distinct
        entity_id,
        observed_at::date as day
    from {dated}
    where observed_at is not null and md5_number_lower(entity_id) % $one_in = 0
),

numbered as (
    select
        *,
        dense_rank() over (order by day) as place
    from days
),

followed as (
    select
        day,
        place - lag(place) over (partition by entity_id order by place) = 1 as has_stayed
    from numbered
)

select
    day,
    count(*) as people,
    count(*) filter (where has_stayed) as stayed
from followed
group by day
order by day
