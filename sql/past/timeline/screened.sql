-- One row per entity of a sample. An entity with several rows has a history of its own, and is not
-- today's state.
select *
from {stays}
where risklist_digest <= $highest::ubigint
qualify count(*) over (partition by risklist_id) = 1 and risklist_enters < risklist_until
order by risklist_id
