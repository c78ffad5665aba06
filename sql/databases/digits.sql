-- One row: how many digits a column of numbers, written as text, needs.
select
    coalesce(max(length(split_part(cell, '.', 1))), 0) as whole_digits,
    max(length(split_part(cell, '.', 2))) as decimals,
    coalesce(bool_and(regexp_full_match(cell, '-?\d+(\.0+)?')), true) as is_whole,
    bool_and(regexp_matches(cell, '\d')) as is_finite
from {cells}
