-- One row: how many known events in some shards have an id that no entity has.
with stays as (
    select risklist_id from {stays}
    where risklist_shard between $low and $high
)

select count(*) as strangers
from {events} as events
anti join stays on events.risklist_id = stays.risklist_id
where events.risklist_shard between $low and $high and events.risklist_known_on < $as_of
