-- Adds one row per scored entity.
insert into scores by name
select
    $run_id as run_id,
    entity_id::varchar as entity_id,
    risk,
    {stratum} as stratum
from read_parquet($files, hive_partitioning = false)
