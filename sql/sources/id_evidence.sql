-- One row: how many ids a column has, on how many different rows, and whether they look like ids.
select
    count(distinct id) as ids,
    count(distinct content) as different_rows,
    bool_and(regexp_full_match(id::varchar, $shape)) as is_shaped
from {rows}
where id is not null
