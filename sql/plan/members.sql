-- One row per person on each of some used lists.
select
    entity_id,
    arm
from list_members
where study = $study and list_contains($list_ids::varchar[], list_id)
