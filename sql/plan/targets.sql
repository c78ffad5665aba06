-- One row per listed entity. The options' ends are counted in rows of the shortlist.
with listed as (
    select
        *,
        file_row_number + 1 as rank,
        1 + len(list_filter($ends::bigint[], lambda x: x <= file_row_number)) as option
    from read_parquet($file, hive_partitioning = false)
    where file_row_number < $listed
)

select
    $campaign as campaign,
    entity_id,
    person_id,
    rank,
    risk,
    $names[option] as intervention,
    if(is_control, 'control', 'contact') as arm,
    risk * ($effects::double[])[option] as effect
from listed
