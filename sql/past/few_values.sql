-- One row per value, up to a few of them.
select distinct cell
from risklist_cells
where cell is not null
order by cell
limit $most
