-- One row.
with risks as (
    select nullif(risk, 'nan'::double) as risk
    from read_parquet($files, hive_partitioning = false)
)

select
    count(*) as people,
    count(risk) as scored,
    avg(risk) as mean_risk,
    var_pop(risk) as variance,
    min(risk) as least_risk,
    max(risk) as greatest_risk
from risks
