-- One row: how many cells of a list start as 00123 or +47 do, which no number can. Any dialect.
with cells as (
    select cast({cell} as text) as cell
    from {table_name}
    where {is_of_list}
)

select count(*) as padded
from cells
where
    substr(cell, 1, 1) in ('0', '+')
    and substr(cell, 2, 1) in ('0', '1', '2', '3', '4', '5', '6', '7', '8', '9')
