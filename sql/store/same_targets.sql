-- One row: whether two plans give a campaign the same people, arms and interventions.
with plans as (
    select count(*) as plans
    from targets
    where campaign = $campaign and run_id in ($run_id, $other_run_id)
    group by entity_id, arm, intervention
)

select coalesce(bool_and(plans.plans = 2), true) as is_same
from plans
