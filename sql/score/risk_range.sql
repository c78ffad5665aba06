-- One row.
select
    count(*) as people,
    avg(risk) as mean_risk,
    stddev_pop(risk) as spread,
    min(risk) as least_risk,
    max(risk) as greatest_risk,
    count(*) filter (where risk is null or isnan(risk)) as unscored
from read_parquet($files, hive_partitioning = false)
