-- One row per listed entity, with the columns that are copied from the population.
with listed as (
    select * from read_parquet($files, hive_partitioning = false)
),

carried as (
    select
        entity_id,
        any_value(map($names, list_value(*columns('^c\d+$'))::varchar[])) as carry
    from {cells}
    where entity_id in (select listed.entity_id from listed)
    group by all
)

select
    listed.*,
    carried.carry
from listed
left join carried on listed.entity_id = carried.entity_id
order by listed.campaign, listed.rank
