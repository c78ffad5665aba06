-- One row per entity in a batch.
select
    {entity_id} as entity_id,
    {selected}
from {source}
