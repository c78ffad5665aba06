-- One row: how many of a list's contacts are in cool-down on some day.
with cooling as (
    {cooling}
)

select count(*) as people
from targets
inner join cooling on targets.entity_id = cooling.entity_id
where targets.run_id = $run_id and targets.campaign = $campaign and targets.arm = 'contact'
