-- One row per entity that has left by a day or, with `once`, had the event before it. Nothing
-- that became known from $as_of on counts.
select risklist_id as entity_id
from {stays}
where risklist_enters <= $day
group by risklist_id
having bool_and(coalesce(risklist_leaves <= least($day::date, $as_of::date), false))
union
select risklist_id as entity_id
from {predicted}
where $once and risklist_day < $day and risklist_known_on < $as_of
