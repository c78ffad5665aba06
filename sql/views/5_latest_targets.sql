-- One row per study, campaign and entity on the current plan's lists.
create or replace view latest_targets as
select
    latest_runs.study,
    targets.* replace (targets.carry::map (varchar, varchar) as carry),
    latest_runs.scores_run_id
from risklist.targets
inner join risklist.latest_runs on targets.run_id = latest_runs.run_id
