-- One row.
with counted as (
    select
        left(cell::varchar, 200) as start,
        length(cell::varchar) as characters,
        try_cast(cell as double) as number,
        count(*) as times
    from {cells}
    group by cell
)

select
    coalesce(sum(times), 0)::bigint as row_count,
    coalesce(sum(times) filter (start is not null), 0)::bigint as filled,
    count(distinct start) as distinct_count,
    sum(characters * times) / filled as mean_length,
    min(number) as least_value,
    max(number) as greatest_value,
    bool_and(number % 1 = 0) as is_whole
from counted
