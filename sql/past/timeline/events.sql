-- One row per event that has an id and a time, in the order of shards.
-- A row is never known before it has happened.
select
    {shard} as risklist_shard,
    risklist_time::date as risklist_day,
    greatest(risklist_time::date + {delay_days}, risklist_known::date) as risklist_known_on,
    * exclude (risklist_known)
from {rows}
where risklist_id is not null and risklist_time is not null
order by risklist_shard
