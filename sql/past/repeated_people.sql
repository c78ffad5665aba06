-- One row: how a column's values repeat, and how often two rows with one value are both cases.
with people as (
    select
        count(*) as row_count,
        count_if(is_case) as case_count
    from {people}
    where person is not null and is_case is not null and hash(person) <= $highest::ubigint
    group by person
)

select
    count(*) as people,
    coalesce(sum(row_count), 0)::double as row_count,
    sum(case_count)::double as cases,
    sum(row_count * (row_count - 1) / 2) as pairs,
    sum(case_count * (case_count - 1) / 2) as case_pairs
from people
