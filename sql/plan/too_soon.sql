-- One row: how many of a list's contacts are in cool-down on some day.
select count(*) as people
from targets
inner join {cooling} as cooling on targets.entity_id = cooling.entity_id
where targets.run_id = $run_id and targets.campaign = $campaign and targets.arm = 'contact'
