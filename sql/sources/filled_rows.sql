-- One row per row of text that is not empty, with blank cells as NULL.
with tidied as (
    -- Trimming is slow, and few cells need it.
    select if({is_untidy}, nullif(trim(columns(*), $blanks), ''), columns(*))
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
