-- One row per listed entity. The options' ends are counted in rows of the shortlist.
select
    $campaign as campaign,
    entity_id,
    person_id,
    file_row_number + 1 as rank,
    risk,
    $names[1 + len(list_filter($ends::bigint[], lambda x: x <= file_row_number))] as intervention,
    if(is_control, 'control', 'contact') as arm
from read_parquet($file, hive_partitioning = false)
where file_row_number < $listed
