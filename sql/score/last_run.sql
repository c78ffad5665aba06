-- One row, if the study has been scored: the last run, with what its checks found and let pass.
select
    latest_runs.people,
    latest_runs.source,
    (
        select map(list(checks.name), list(checks.observed)) from checks
        where checks.run_id = latest_runs.run_id and not checks.passed
    ) as findings
from latest_runs
where latest_runs.study = $study and latest_runs.flow = 'score'
