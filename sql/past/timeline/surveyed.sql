-- One row per known event in a sample that depends on neither the order of rows nor later events.
create or replace temp table risklist_surveyed as
select *
from risklist_events
where risklist_known_on < $as_of and hash(risklist_id, risklist_time) <= $highest::ubigint
