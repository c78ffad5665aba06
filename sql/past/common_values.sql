-- One row per value, for up to nine of them.
select
    cell,
    count(*) as row_count
from {cells}
where cell is not null
group by cell
order by cell
limit 9
