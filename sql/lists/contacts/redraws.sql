-- One row per entity or person on some lists, with how many of them they were on.
with listed as (
    select
        waiting.list_number,
        coalesce(waiting.person_id, persons.person_id, waiting.entity_id) as id,
        coalesce(waiting.person_id, persons.person_id) is not null as is_person
    from {waiting} as waiting
    left join persons on persons.run_id = {scores_run_id} and waiting.entity_id = persons.entity_id
)

select
    id,
    count(distinct list_number) as redraws
from listed
where id is not null and is_person = {has_persons}
group by id
