-- One row per day on which the number of people at risk changes, with that number.
with changes as (
    select
        unnest([risklist_enters, risklist_until]) as changed_on,
        unnest([1, -1]) as change
    from {spells}
    where risklist_enters < risklist_until
)

select
    changed_on,
    (sum(sum(change)) over (order by changed_on))::bigint as people
from changes
group by changed_on
order by changed_on
