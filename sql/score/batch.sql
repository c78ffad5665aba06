-- One row per entity in a batch.
select
    {entity_id} as entity_id,
    {selected}
from {source}
where risklist_part = {part} and risklist_position >= {low} and risklist_position < {high}
