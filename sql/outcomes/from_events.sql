-- One row per person who was scored or listed in a round, with the label that the events give.
with people as (
    select entity_id from scores
    where run_id = $scores_run_id
    union distinct
    select entity_id from list_members
    where study = $study and list_contains($list_ids::varchar[], list_id)
)

select
    people.entity_id,
    (had_event.entity_id is not null) != $absent as is_case,
    null::varchar as list_id
from people
left join read_parquet($had_event, hive_partitioning = false) as had_event
    on people.entity_id = had_event.entity_id
