-- One row per entity whose outcome is known.
select
    {entity_id} as entity_id,
    {is_case} as is_case
from {source}
where {is_case} is not null
