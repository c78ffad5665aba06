-- One row per wanted entity and day in some shards, numbered.
create or replace temp table risklist_wanted as
select
    *,
    row_number() over (order by risklist_shard, risklist_id, as_of)::integer as place
from risklist_days
where risklist_shard between $low and $high
