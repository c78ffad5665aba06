-- One row per sampled entity and day, in the order of shards.
select * exclude (draw)
from risklist_drawn
qualify
    row_number() over (partition by is_case order by draw, risklist_id, as_of)
    <= if(is_case, $cases, $controls)
order by risklist_shard
