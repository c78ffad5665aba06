-- One row.
select
    count(*) as row_count,
    count(cell) as filled,
    count(distinct left(cell::varchar, 200)) as distinct_count,
    avg(length(cell::varchar)) as mean_length,
    min(try_cast(cell as double)) as least_value,
    max(try_cast(cell as double)) as greatest_value,
    bool_and(try_cast(cell as double) % 1 = 0) as is_whole
from {cells}
