-- One row per row of the entities table, in the order of shards.
select
    (hash(risklist_id) % $shards)::integer as risklist_shard,
    *
from risklist_rows
order by risklist_shard
