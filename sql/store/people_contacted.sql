-- One row: the people in the contact arm of any list of a study, each counted once,
-- less those who are known not to have been tried.
select count(distinct coalesce(person_id, entity_id))
from list_members
where study = $study and arm = 'contact' and status is distinct from 'not tried'
