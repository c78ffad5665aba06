-- One row: how many ids a column has, on how many different rows, and whether they look like ids.
select
    count(distinct id) as ids,
    count(distinct content) as different_rows,
    -- Amounts vary in width, and Unix times of our day begin with 14 to 19.
    bool_and(regexp_full_match(id::varchar, $shape))
    or (
        bool_and(regexp_full_match(id::varchar, '\d{7,}'))
        and not bool_and(regexp_full_match(id::varchar, '1[4-9]\d{8,8}(\d\d\d)*'))
        and min(length(id::varchar)) = max(length(id::varchar))
    ) as is_shaped,
    -- As an index of prices or of activity has.
    bool_or(regexp_full_match(id::varchar, '-?\d*[.,]\d*[1-9]\d*')) as has_fractions
from {rows}
