-- One row per list to append: its people, and how the table's rows for it compare. Any dialect.
with ours as (
    select
        {our_list} as list_id,
        {our_id} as entity_id
    from {new_rows}
),

theirs as (
    select distinct
        cast({their_list} as text) as list_id,
        cast({their_id} as text) as entity_id
    from {target}
    where
        cast({their_study} as text) in (select {our_study} from {new_rows})
        and cast({their_list} as text) in (select ours.list_id from ours)
),

marked as (
    select
        list_id,
        entity_id,
        1 as is_ours,
        0 as is_theirs
    from ours
    union all
    select
        list_id,
        entity_id,
        0,
        1
    from theirs
),

people as (
    select
        list_id,
        max(is_ours) as is_ours,
        max(is_theirs) as is_theirs
    from marked
    group by list_id, entity_id
)

select
    list_id,
    cast(sum(is_ours) as bigint) as people,
    cast(sum(is_theirs) as bigint) as held,
    cast(sum(1 - is_theirs) as bigint) as lacking
from people
group by list_id
order by list_id
