-- One row per day.
select
    observed_at as as_of,
    count(*) as people,
    count(*) filter (where is_case) as cases
from ({labelled})
group by observed_at
