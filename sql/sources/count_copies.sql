-- One row: how many rows are copies, given the ids that repeat.
with shared as (
    select
        *,
        copies != lag(copies) over (order by first_place) as is_uneven
    from {shared_ids}
)

select
    case
        when not bool_and(is_one_row) then 0
        -- Such an id stands for none, as the last order of all who never ordered.
        when bool_and(regexp_full_match(id::varchar, '(0+|-1)(\.0+)?')) then 0
        -- A second load repeats neighbours equally often. Invoices have any number of lines.
        when count_if(is_uneven) > 10 + count(*) / 3 then 0
        else sum(copies - 1)
    end as copies
from shared
