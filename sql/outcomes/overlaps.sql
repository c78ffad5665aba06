-- At most one row: the other list that shares the most people with one list.
select
    others.list_id,
    abs(others.listed_on - own.listed_on) as days,
    count(*) as people
from {own} as own
inner join {others} as others on own.entity_id = others.entity_id
group by all
order by people desc, others.list_id asc
limit 1
