-- A run's rows in one table.
select *
from query_table($table_name)
where run_id = $run_id
