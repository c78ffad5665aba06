-- One row per key and day that some wanted entity has, in the order of the keys' shards.
select distinct
    {shard} as risklist_shard,
    stays.risklist_key as entity_id,
    wanted.observed_at,
    null::boolean as is_case
from {wanted} as wanted
inner join {stays} as stays
    on
        wanted.entity_id = stays.risklist_id
        and wanted.observed_at >= stays.risklist_enters
        and wanted.observed_at < stays.risklist_until
where stays.risklist_key is not null
order by risklist_shard
