-- One row.
select
    count(*) as stays,
    count(*) filter (where risklist_id is null) as without_id,
    count(*) filter (where risklist_enters is null) as never_entered,
    count(*) filter (where risklist_enters <= $as_of) as entered,
    count(*) filter (where risklist_enters <= $as_of and $as_of < risklist_until) as at_risk,
    min(risklist_enters) as first_day
from {stays}
