-- One row per row of a source that has an id.
select {entity_id} as entity_id
from {source}
where {entity_id} is not null
