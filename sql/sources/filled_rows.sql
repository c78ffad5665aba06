-- One row per row of text that is not empty, with blank cells as NULL.
with tidied as (
    select nullif(trim(columns(*), $blanks), '') from {cells}
)

select {selected}
from tidied
where coalesce({every_column}) is not null
