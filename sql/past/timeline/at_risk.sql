-- One row per entity at risk on a day, in the order of shards.
select
    risklist_shard,
    risklist_id as entity_id,
    $as_of::date as observed_at,
    null::boolean as is_case
from {spells}
where
    risklist_enters <= $as_of
    and $as_of < risklist_until
    and (risklist_key is not null or not $labelled)
