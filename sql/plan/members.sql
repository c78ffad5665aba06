-- One row per person on each of some used lists, by today's spelling of their id.
select
    coalesce(entities.id, members.entity_id) as entity_id,
    persons.id as person_id, -- Only if it has been corrected since.
    members.arm
from list_members as members
inner join lists on members.study = lists.study and members.list_id = lists.list_id
inner join targets
    on
        lists.plan_run_id = targets.run_id
        and members.campaign = targets.campaign
        and members.entity_id = targets.entity_id
left join {respelt} as entities
    on members.entity_id = entities.former_id and not entities.is_person
left join {respelt} as persons on targets.person_id = persons.former_id and persons.is_person
where members.study = $study and list_contains($list_ids::varchar[], members.list_id)
