-- One row per known outcome, with the list that it names, if any.
select
    entity_id,
    is_case,
    list_id
from risklist_labels
where is_case is not null
