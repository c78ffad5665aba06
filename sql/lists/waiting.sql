-- One row per id on some lists, by today's spelling, as an entity's or as a person's.
select
    listed.list_number,
    if(listed.kind = 'entity_id', coalesce(respelt.id, listed.id), null) as entity_id,
    if(listed.kind = 'person_id', coalesce(respelt.id, listed.id), null) as person_id
from {listed} as listed
left join {respelt} as respelt
    on listed.id = respelt.former_id and respelt.is_person = (listed.kind = 'person_id')
