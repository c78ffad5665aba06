-- One row.
select
    count(*) as people,
    count(*) filter (where is_case) as events
from {known}
