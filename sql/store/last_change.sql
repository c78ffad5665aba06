-- One row: when the study last published a run or recorded a list's use.
select
    max(runs.finished_at) as finished_at,
    max(used_lists.recorded_at) as recorded_at
from runs
left join used_lists on runs.run_id = used_lists.run_id
where runs.study = $study and runs.status = 'succeeded'
