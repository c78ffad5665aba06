-- One row per row of some Parquet files, with its place.
select
    {selected},
    file_index as risklist_part,
    file_row_number as risklist_position
from read_parquet({files}, union_by_name = {several}, hive_partitioning = false)
