-- One row per entity at risk on a day, in the order of shards.
select
    risklist_shard,
    risklist_id,
    $as_of::date as as_of,
    null::boolean as is_case
from risklist_stays
where risklist_enters <= $as_of and $as_of < risklist_until
