-- One row per entity of a random sample, with its features. md5 is the same in every DuckDB version.
select features.*
from {features} as features
order by md5_number_lower('sample:' || features.entity_id), features.entity_id
limit $size
