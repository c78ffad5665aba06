-- One row per row that meets an event table's condition, with its cells as they are stored.
select unnest(risklist_row)
from (
    select
        {typed},
        struct_pack({stored}) as risklist_row
    from {source}
) as typed
where (
    {condition}
)
