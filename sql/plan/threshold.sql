-- One row: the least risk that a shortlist of some size can hold. A histogram spares the sort.
with buckets as (
    select
        floor(ln(risk + 1e-300) * 4096) as bucket,
        count(*) as people,
        min(risk) as least_risk
    from {screened}
    where reason is null
    group by bucket
),

running as (
    select
        least_risk,
        sum(people) over (order by bucket desc) as people
    from buckets
)

select coalesce(max(least_risk), 0) as least_risk
from running
where people >= $size
