-- One row per bucket of risk.
select
    floor((ln(risk + 1e-300) - $origin) * $scale)::bigint as bucket,
    count(*)::double as people,
    sum(risk) as events,
    min(risk) as least_risk,
    max(risk) as greatest_risk
from read_parquet($files, hive_partitioning = false)
group by bucket
