-- One row per entity that is not in the last snapshot.
select entity_id
from {dated}
group by entity_id
qualify max(observed_at::date) < max(max(observed_at::date)) over ()
