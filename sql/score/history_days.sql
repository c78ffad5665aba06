-- One row: on how many days a training run's rows were observed.
select count(distinct samples.observed_at::date) as days
from samples
inner join runs on samples.run_id = runs.run_id
where runs.study = $study and runs.run_id = $run_id
