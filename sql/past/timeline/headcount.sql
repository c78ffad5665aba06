-- One row.
select
    count(*) as stays,
    count(*) filter (where risklist_id is null) as without_id,
    count(*) filter (where risklist_enters is null) as never_entered,
    count(*) filter (where risklist_enters <= $as_of) as entered,
    count(*) filter (where risklist_enters <= $as_of and risklist_is_backwards) as backwards,
    coalesce(sum(greatest(least(risklist_until, $as_of::date) - risklist_enters, 0)), 0)::bigint
        as days_at_risk,
    min(risklist_enters) as first_day
from {stays}
