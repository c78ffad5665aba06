-- One row: how many times the variance of some lists' pooled effect grows because people are on
-- several of them. One event, or one person's frailty, then counts more than once.
with known as (
    select
        coalesce(person_id, entity_id) as person,
        -- Half an event is added, so that arms with none still show how often people repeat.
        is_case::integer - (count_if(is_case) over arms + 0.5) / (count(*) over arms + 1) as gap,
        if(arm = 'control', 1, -1) / count(*) over arms as weight
    from list_members
    where study = $study and list_contains($list_ids::varchar[], list_id) and is_case is not null
    window arms as (partition by arm)
),

persons as (
    select
        sum(gap * weight) ** 2 as together,
        sum((gap * weight) ** 2) as apart
    from known
    group by person
)

select greatest(sum(together) / sum(apart), 1) as design_effect
from persons
