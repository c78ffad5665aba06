-- One row: whether a plan gives a campaign the people, arms and interventions of a used list.
-- Those who have opted out since, and those who were taken off the list, do not count.
with both_sides as (
    select
        entity_id,
        arm,
        intervention
    from {planned}
    where entity_id not in (from {taken_off})
    union all
    select
        entity_id,
        arm,
        intervention
    from {members}
),

people as (
    select count(*) as sides
    from both_sides
    where entity_id not in (from {opted_out})
    group by entity_id, arm, intervention
)

select coalesce(bool_and(sides = 2), true) as is_same
from people
