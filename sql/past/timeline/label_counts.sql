-- One row per day.
select
    as_of,
    count(*) as people,
    count(*) filter (where is_case) as cases
from ({labelled})
group by as_of
