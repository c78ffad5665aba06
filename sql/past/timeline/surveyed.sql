-- One row per known event in a sample that depends on neither the order of rows nor later events.
select *
from {events}
where risklist_known_on < $as_of and hash(risklist_id, risklist_time) <= $highest::ubigint
