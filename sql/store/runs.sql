-- One row per run of a study, from the newest back.
select * replace (warnings::varchar[] as warnings)
from runs
where study = $study and run_id = coalesce($run_id, run_id)
order by coalesce(finished_at, started_at) desc
