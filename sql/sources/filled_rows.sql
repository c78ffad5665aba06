-- One row per row of text that is not empty, with blank cells as NULL.
with tidied as (
    -- Trimming is slow, and few cells need it.
    select
        if(
            unicode(columns(*)) between 33 and 127
            and unicode(right(columns(*), 1)) between 33 and 127,
            columns(*),
            nullif(trim(columns(*), $blanks), '')
        )
    from {cells}
),

marked as (
    select
        *,
        coalesce(*columns(*)) as first_cell
    from tidied
)

select {selected}
from marked
where first_cell is not null
