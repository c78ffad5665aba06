-- One row per unmatched number, and known id that a workbook would show it as: C-0045 for 45.
select distinct
    unmatched.id as given_id,
    known.id as known_id,
    true as is_whole
from {known} as known
inner join {unmatched} as unmatched
    on replace(regexp_extract(known.id, '^[A-Za-z]+[-0]*([-\d]+)$', 1), '-', '') = unmatched.id
