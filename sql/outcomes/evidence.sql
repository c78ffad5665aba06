-- One row: how the given outcomes compare with a round's people and with its recorded outcomes.
with members as (
    select entity_id from list_members
    where study = $study and list_contains($list_ids::varchar[], list_id)
),

scored as (
    select entity_id from scores
    where run_id = $scores_run_id
),

recorded as (
    select * from known_outcomes
    where run_id = $recorded_run_id
),

people as (
    select
        given.is_case as is_given_case,
        recorded.is_case as is_recorded_case,
        given.entity_id in (from members) as is_listed,
        given.entity_id in (from scored) as is_scored
    from risklist_given as given
    full join recorded on given.entity_id = recorded.entity_id
)

select
    count(is_given_case) as given,
    count(is_given_case) filter (where is_scored or is_listed) as matched,
    count(is_given_case) filter (where is_listed) as listed,
    count(*) filter (where is_recorded_case) as recorded_events,
    count(*) filter (where not is_recorded_case) as recorded_others,
    count(*) filter (where is_recorded_case and is_given_case) as confirmed,
    count(*) filter (where is_recorded_case and not is_given_case) as denied,
    count(is_given_case) filter (where not is_recorded_case) as restated,
    count(*) filter (where not is_recorded_case and is_given_case) as late
from people
