-- One row per used list of a study.
select
    used_lists.run_id as plan_run_id,
    used_lists.campaign,
    used_lists.used_on as listed_on,
    runs.scores_run_id
from used_lists
inner join runs on used_lists.run_id = runs.run_id
where runs.study = $study
order by used_lists.recorded_at, used_lists.campaign
