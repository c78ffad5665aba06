-- One row per entity: its latest.
select * exclude (risklist_part, risklist_position)
from {source}
qualify rank() over (partition by {entity_id} order by {observed_at} desc) = 1
order by risklist_part, risklist_position
