-- Adds those who were taken off a new list.
insert into withheld by name
select
    $run_id as run_id,
    $list_id as list_id,
    campaign,
    entity_id
from read_parquet($file, hive_partitioning = false)
