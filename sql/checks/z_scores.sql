-- One row per row. A column that is constant, or has an infinite value, has no z-scores, and
-- its values are then under any threshold.
with moments as (
    select
        favg(cell::double) as mean,
        stddev_samp(cell) filter (where isfinite(cell)) as spread,
        bool_and(isfinite(cell)) as is_finite
    from {cells}
),

scores as (
    select
        cells.cell,
        if(moments.is_finite, (cells.cell - moments.mean) / nullif(moments.spread, 0), null) as z
    from {cells} as cells
    cross join moments
)

select if(cell is null, null, coalesce({score}, '-inf')) as found
from scores
