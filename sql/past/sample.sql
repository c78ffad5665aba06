-- One row per sampled row: the lowest draws of each label. Different ids may share a draw.
with chosen as (
    select
        file_index,
        file_row_number
    from read_parquet($files, hive_partitioning = false)
    qualify
        row_number() over (partition by is_case order by draw, entity_id, observed_at)
        <= if(is_case, $cases, $controls)
)

select drawn.*
from read_parquet($files, hive_partitioning = false) as drawn
semi join chosen
    on drawn.file_index = chosen.file_index and drawn.file_row_number = chosen.file_row_number
order by drawn.draw, drawn.entity_id, drawn.observed_at
