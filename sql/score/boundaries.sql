-- One row per distinct risk in the buckets that a cut falls in.
select
    risk,
    count(*)::double as people
from read_parquet($files, hive_partitioning = false)
where floor((ln(risk + 1e-300) - $origin) * $scale)::bigint in (select unnest($buckets::bigint[]))
group by risk
