-- One row: a cell that looks like a date, if most of a column's different values do.
select min(cell) filter (where regexp_full_match(cell, $pattern)) as example
from (select distinct {cell}::varchar as cell from {surveyed}) as cells
having count(*) filter (where regexp_full_match(cell, $pattern)) > count(cell) / 2
