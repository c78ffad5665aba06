-- One row per entity: its latest.
select * exclude (risklist_id, risklist_time, risklist_part, risklist_position)
from risklist_dated
qualify rank() over (partition by risklist_id order by risklist_time desc) = 1
order by risklist_part, risklist_position
