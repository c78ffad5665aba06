-- One row: how many rows lack an id, and how many of the rest repeat an earlier row's key.
-- count(distinct) would not spill to disk, and so would run out of memory.
with distinct_keys as (
    select distinct * from risklist_keys
    where entity_id is not null
)

select
    count(*) - count(entity_id) as missing_ids,
    count(entity_id) - (select count(*) from distinct_keys) as repeats
from risklist_keys
