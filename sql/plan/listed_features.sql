-- One row per entity on a list that is still in the population, and only once, with its features.
select
    listed.entity_id,
    listed.risk,
    listed.arm,
    listed.intervention,
    features.* exclude (entity_id)
from {features} as features
inner join read_parquet($file, hive_partitioning = false) as listed
    on features.entity_id = listed.entity_id
qualify count(*) over (partition by listed.entity_id) = 1
