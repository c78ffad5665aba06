-- One row per category that is common enough to learn from.
select cell as category
from {cells}
where cell is not null
group by all
having count(*) >= $fewest
order by count(*) desc, category asc
limit $most
