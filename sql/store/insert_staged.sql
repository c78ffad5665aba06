-- Adds a run's staged rows.
insert into {table_name} by name
select
    $run_id as run_id,
    *
from read_parquet($file, hive_partitioning = false)
