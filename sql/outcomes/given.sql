-- One row per person with an outcome that may be for some lists. An event under any of them counts.
select
    entity_id,
    bool_or(is_case) as is_case
from read_parquet($file, hive_partitioning = false)
where list_id is null or list_contains($list_ids::varchar[], list_id)
group by entity_id
