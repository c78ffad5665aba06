-- One row per check of the study's last run of `risklist check`.
select checks.*
from checks
where
    checks.run_id = (
        select arg_max(runs.run_id, runs.started_at) from runs
        where runs.study = $study and runs.flow = 'check'
    )
order by checks.rowid
