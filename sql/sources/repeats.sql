-- One row: of the keys in one share of the hash range, all their rows, and the rows that repeat.
with keys as (
    select count(*) as copies
    from {pile}
    where hash({key}) % $shares::ubigint = $share::ubigint
    group by {key}
)

select
    count(*) as distinct_keys,
    coalesce(sum(copies), 0)::bigint as keyed_rows,
    coalesce(sum(copies) filter (copies > 1), 0)::bigint as repeated_rows
from keys
