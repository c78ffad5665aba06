-- One row: whether a column of numbers is written as integers.
select
    bool_and(regexp_full_match(cell, '[+-]?\d+')) filter (where number is not null) as are_whole,
    count(number) < count(*) as has_gaps,
    max(abs(number)) as largest
from {cells}
