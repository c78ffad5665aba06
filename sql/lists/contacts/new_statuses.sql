-- One row per status that is not yet on record.
select distinct
    placed.list_id,
    placed.entity_id,
    placed.status,
    placed.day,
    placed.listed_on,
    placed.arm,
    placed.is_cancelled
from {placed} as placed
anti join latest_contacts as recorded
    on
        recorded.study = $study
        and placed.list_id = recorded.list_id
        and placed.entity_id = recorded.entity_id
        and placed.status = recorded.status
        and placed.day is not distinct from recorded.day
