-- One row: whether A equals a in each column. The union takes on the columns' collations.
with capitals as (
    select {selected} from (
        {source}
    )
    where false
    union all
    select {capitals}
)

select columns(*) = 'a'
from capitals
