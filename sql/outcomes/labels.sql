-- One row per entity whose outcome is known.
select
    entity_id,
    is_case
from risklist_labels
where is_case is not null
