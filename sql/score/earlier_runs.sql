-- One row per successful scoring run of a study, from the newest back, with what its checks found
-- and let pass.
select
    runs.people,
    runs.source,
    (
        select map(list(checks.name), list(checks.observed)) from checks
        where checks.run_id = runs.run_id and not checks.passed
    ) as findings
from runs
where runs.study = $study and runs.flow = 'score' and runs.status = 'succeeded'
order by runs.finished_at desc
