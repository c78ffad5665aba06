-- One row per study and status received. Those of every run stay current.
create or replace view latest_contacts as
select
    runs.study,
    contacts.*,
    runs.finished_at as received_at -- When it was recorded, in UTC.
from risklist.contacts
inner join risklist.runs on contacts.run_id = runs.run_id
