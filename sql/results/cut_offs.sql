-- One row per staged stratum.
select
    top_fraction::decimal(7, 6) as top_fraction,
    min_risk
from read_parquet($file, hive_partitioning = false)
order by top_fraction
