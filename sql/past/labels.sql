-- One row per label as it is written.
with counted as (
    select
        {column_name},
        count(*) as row_count,
        count(*) filter (where {is_settled}) as settled_count
    from {source}
    group by all
)

select
    {cell} as label,
    sum(row_count)::bigint as row_count,
    sum(settled_count)::bigint as settled_count
from counted
group by all
order by row_count desc, label asc
limit $most
