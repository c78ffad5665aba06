-- One row per unmatched id, and known id that it would be but for how it was saved.
select distinct
    unmatched.id as given_id,
    known.id as known_id,
    true as is_whole -- Else the given id could as well be another.
from {loose_known} as known
inner join {loose_unmatched} as unmatched on known.loose_id = unmatched.loose_id
