-- One row per row of a table, with its place.
select
    *,
    0 as risklist_part,
    rowid as risklist_position
from {table_name}
