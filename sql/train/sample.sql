-- One row per sampled row: the lowest draws of each label. Different ids may share a draw.
with chosen as (
    select file_row_number
    from read_parquet($file, hive_partitioning = false)
    qualify
        row_number() over (partition by is_case order by draw, entity_id, observed_at)
        <= if(is_case, $cases, $controls)
)

select drawn.*
from read_parquet($file, hive_partitioning = false) as drawn
where drawn.file_row_number in (select chosen.file_row_number from chosen)
order by drawn.draw, drawn.entity_id, drawn.observed_at
