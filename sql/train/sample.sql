-- One row per sampled row: the lowest draws of each label.
with last_draws as (
    select
        is_case,
        draw
    from read_parquet($file, hive_partitioning = false)
    qualify row_number() over (partition by is_case order by draw) = if(is_case, $cases, $controls)
)

select drawn.*
from read_parquet($file, hive_partitioning = false) as drawn
inner join last_draws
    on drawn.is_case = last_draws.is_case and drawn.draw <= last_draws.draw
order by drawn.draw
