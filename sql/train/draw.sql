-- One row per labelled row whose draw is low enough that it may be sampled.
with drawn as (
    select
        *,
        {is_case} as risklist_is_case,
        hash(xor(hash({identity}), hash($seed::ubigint))) as risklist_draw
    from {source}
    where {is_settled}
)

select
    {entity_id} as entity_id,
    {observed_at} as observed_at,
    risklist_is_case as is_case,
    risklist_draw as draw,
    {selected}
from drawn
where
    risklist_draw <= case risklist_is_case
        when true then $case_limit::ubigint
        when false then $control_limit::ubigint
    end
