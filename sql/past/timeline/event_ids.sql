-- One row per id in some shards of the events, shaped as the entities table is.
select distinct
    risklist_shard,
    risklist_id,
    risklist_id as risklist_key,
    null::date as risklist_enters,
    null::date as risklist_leaves,
    false as risklist_is_backwards
from {all_events}
where risklist_shard between $low and $high
