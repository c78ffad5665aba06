-- At most one row: the names of the columns that a plan carried.
select json_keys(carry) as carried
from targets
where run_id = $run_id and carry is not null
order by rank
limit 1
