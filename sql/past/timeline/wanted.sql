-- One row per wanted entity and day in some shards, numbered.
select
    entity_id as risklist_id,
    observed_at as as_of,
    is_case,
    row_number() over (order by risklist_shard, entity_id, observed_at)::integer as place
from {days}
where risklist_shard between $low and $high
