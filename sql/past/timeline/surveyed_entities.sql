-- One row per stay in a sample that depends on neither the order of rows nor later entrants.
select *
from {entered}
where risklist_digest <= $highest::ubigint
