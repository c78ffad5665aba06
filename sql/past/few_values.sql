-- One row per value, up to a few of them.
select distinct cell
from {cells}
where cell is not null
order by cell
limit $most
