-- One row: how many rows an event table has, and how many lack what an event needs.
select
    count(*) as row_count,
    count(*) filter (where risklist_time is null) as without_time,
    count(*) filter (where risklist_time is not null and risklist_id is null) as without_id,
    min(risklist_time::date) filter (
        where risklist_id is not null and risklist_known is null
    ) as first_without_known
from {rows}
