-- One row per used list of a study.
select
    used_lists.*,
    runs.scores_run_id
from used_lists
inner join runs on used_lists.run_id = runs.run_id
where runs.study = $study
order by used_lists.recorded_at, used_lists.campaign
