-- One row per row with a key.
select hash({identity}) as digest
from {source}
where {entity_id} is not null
