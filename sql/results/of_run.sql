-- A run's rows in one table.
select *
from {table_name}
where run_id = $run_id
