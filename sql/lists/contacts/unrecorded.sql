-- One row: how many of the given statuses the study has not received.
select count(*) as statuses
from {given} as given
where not exists (
    select 1
    from latest_contacts as contacts
    where
        contacts.study = $study
        and contacts.list_id = coalesce(given.list_id, contacts.list_id)
        and contacts.entity_id = given.entity_id
        and contacts.status = given.status
)
