-- One row per entity that meets a campaign's condition.
with typed as (
    select {selected} from {source}
)

select risklist_id as entity_id
from typed
where (
    {is_eligible}
)
