-- One row: how many known events in some shards have an id that no entity has.
select count(*) as strangers
from risklist_events as events
anti join (
    select risklist_id from risklist_stays
    where risklist_shard between $low and $high
) as stays on events.risklist_id = stays.risklist_id
where risklist_shard between $low and $high and risklist_known_on < $as_of
