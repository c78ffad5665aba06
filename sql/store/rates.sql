-- One row per training run of a study that got as far as counting labels, from the oldest on.
select
    runs.run_id,
    runs.started_at,
    max(checks.observed) filter (where checks.name = 'prevalence') as rate,
    bool_and(checks.passed is not false) filter (where checks.name like 'prevalence%') as passed
from runs
inner join checks on runs.run_id = checks.run_id
where runs.study = $study and runs.flow = 'train'
group by runs.run_id, runs.started_at
having rate is not null
order by runs.started_at
