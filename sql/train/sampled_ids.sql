-- One row per sampled row.
select
    entity_id,
    observed_at,
    {row_digest} as row_digest,
    is_case
from {sampled}
