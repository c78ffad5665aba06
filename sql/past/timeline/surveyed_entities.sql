-- One row per stay in a sample that depends on neither the order of rows nor later entrants.
create or replace temp table risklist_surveyed as
select *
from risklist_entered
where risklist_digest <= $highest::ubigint
