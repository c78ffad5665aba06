-- One row per part of a source that holds any rows.
select
    risklist_part as part,
    count(*) as row_count,
    max(risklist_position) + 1 as extent
from {source}
group by risklist_part
