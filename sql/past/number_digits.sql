-- One row: how the numbers in a column are written.
select
    count(distinct cell) as distinct_count,
    bool_and(cell >= 0 and cell = floor(cell)) as is_whole,
    min(cell) as least_value,
    max(cell) as greatest_value,
    quantile_disc(cell, 0.2) as low_value,
    count(distinct cell) filter (cell % 10 = 0) as round_count
from {cells}
where isfinite(cell)
