-- One row per sampled row, in order: whether an earlier run sampled it too.
with earlier as (
    select * from samples
    where run_id = $run_id
)

select
    exists (
        select 1 from earlier
        where
            earlier.entity_id = sampled.entity_id
            and earlier.observed_at is not distinct from sampled.observed_at
    )
    or coalesce(sampled.row_digest in (select earlier.row_digest from earlier), false) as is_seen
from read_parquet($file, file_row_number = true, hive_partitioning = false) as sampled
order by sampled.file_row_number
