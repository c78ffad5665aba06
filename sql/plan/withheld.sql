-- One row per planned person who is excluded by now, or was when the list was first exported.
with left_off as (
    select withheld.entity_id
    from withheld
    inner join lists on withheld.run_id = lists.plan_run_id and withheld.campaign = lists.campaign
    where lists.study = $study and lists.list_id = $list_id
)

select
    campaign,
    entity_id
from targets
where
    run_id = $run_id
    and campaign = $campaign
    and (entity_id in (from risklist_excluded) or entity_id in (from left_off))
