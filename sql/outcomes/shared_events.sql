-- One row: how far a scoring run's events repeat each other, or those of some other outcomes runs.
with cases as (
    select
        coalesce(persons.person_id, known.entity_id) as person,
        count(*) as events
    from {known} as known
    left join persons on known.entity_id = persons.entity_id and persons.run_id = $run_id
    where known.is_case
    group by all
),

counted as (
    select coalesce(persons.person_id, known_outcomes.entity_id) as person
    from known_outcomes
    inner join runs on known_outcomes.run_id = runs.run_id
    left join persons
        on runs.scores_run_id = persons.run_id and known_outcomes.entity_id = persons.entity_id
    where known_outcomes.is_case and list_contains($others::varchar[], known_outcomes.run_id)
)

select
    coalesce(sum(events * events) / sum(events), 1) as design_effect,
    coalesce(sum(if(person in (from counted), 0, events)) / sum(events), $if_none) as new_share
from cases
