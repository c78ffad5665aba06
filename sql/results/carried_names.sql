-- One row: the names of the columns that a plan carried.
select any_value(json_keys(carry)) as carried
from targets
where run_id = $run_id
