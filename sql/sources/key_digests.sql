-- One row per row: a digest of its key, or NULL if it lacks an id.
with digests as (
    select
        entity_id,
        hash(*columns(*)) as digest
    from risklist_keys
)

select if(entity_id is null, null, digest) as digest
from digests
