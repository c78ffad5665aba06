-- One row: how many scored entities are on a list.
select count(*) as people
from scores
where run_id = $run_id and entity_id in (from {excluded})
