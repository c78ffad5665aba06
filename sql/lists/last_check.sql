-- At most one row: what a check last found in a run that succeeded, by choice one of the study's.
select checks.observed
from checks
inner join runs on checks.run_id = runs.run_id
where checks.name = $name and runs.status = 'succeeded'
order by runs.study = $study desc, runs.finished_at desc
limit 1
