-- One row per person with an outcome that may be for some lists. An event under any of them counts.
select
    entity_id,
    bool_or(is_case) as is_case
from {labels}
where is_case is not null and (list_name is null or list_contains($names::varchar[], list_name))
group by entity_id
