-- One row per stay of an entity in some shards. It is at risk from risklist_enters up to, but not
-- on, risklist_until.
with first_events as (
    select
        risklist_id,
        min(risklist_known_on) as any_known_on,
        min(risklist_known_on) filter (where is_predicted) as predicted_known_on
    from {all_events}
    where risklist_shard between $low and $high and ($enters_with_events or is_predicted)
    group by risklist_id
)

select
    entities.* exclude (risklist_enters),
    md5_number_upper(entities.risklist_id) as risklist_digest,
    if($enters_with_events, any_known_on + 1, risklist_enters) as risklist_enters,
    least(risklist_leaves, if($once, predicted_known_on + 1, null), date '9999-12-31')
        as risklist_until
from {entities} as entities
left join first_events on entities.risklist_id = first_events.risklist_id
where risklist_shard between $low and $high
order by risklist_shard
