-- One row per row of the entities table, in the order of shards.
-- Hashed twice: ids that share the low bits of their own hash would collide in every join.
select
    (hash(hash(risklist_id)) % $shards::ubigint)::integer as risklist_shard,
    *
from {rows}
order by risklist_shard
