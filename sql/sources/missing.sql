-- One row: how many rows lack a value.
select count(*) as row_count
from {source}
where {cell} is null
