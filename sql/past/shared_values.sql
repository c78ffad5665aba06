-- One row: how many different values each of two columns has, and how many of them both have.
with marked as (
    select
        id,
        bool_or(is_known) as is_known,
        bool_or(not is_known) as is_given
    from (
        select
            id,
            true as is_known
        from {known}
        union all
        select
            id,
            false as is_known
        from {given}
    ) as ids
    where id is not null
    group by id
)

select
    count(*) filter (is_known) as known,
    count(*) filter (is_given) as given,
    count(*) filter (is_known and is_given) as shared,
    -- The known ids' share of the whole numbers in their range; NULL if they are text.
    count(try_cast(id as double)) filter (is_known) / (
        max(try_cast(id as double)) filter (is_known)
        - min(try_cast(id as double)) filter (is_known) + 1
    ) as density
from marked
