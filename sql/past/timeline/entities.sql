-- One row per row of the entities table, in the order of shards.
select
    {shard} as risklist_shard,
    *
from {rows}
order by risklist_shard
