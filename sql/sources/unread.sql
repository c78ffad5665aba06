-- One row: a cell that holds something, but that a reading turns into nothing; or NULL.
with cells as (
    select distinct {column_name} from {source}
)

select min({cell}) as example
from cells
where {reading} is null and not list_contains($marks, lower({cell}))
