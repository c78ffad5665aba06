-- One row per unmatched id, and known id that it would be but for how it was saved.
create or replace temp table risklist_pairs as
select distinct
    unmatched.id as given_id,
    known.id as known_id,
    true as is_whole -- Else the given id could as well be another.
from risklist_known_ids as known
inner join risklist_unmatched as unmatched
    on risklist_loosely(known.id) = risklist_loosely(unmatched.id)
