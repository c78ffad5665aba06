-- One row per person on each of some lists.
with lists as (
    select
        unnest($run_ids::varchar[]) as run_id,
        unnest($campaigns::varchar[]) as campaign
)

select
    targets.entity_id,
    targets.arm
from targets
semi join lists on targets.run_id = lists.run_id and targets.campaign = lists.campaign
