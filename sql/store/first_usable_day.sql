-- One row: a training run's day and settings, and the last day among its rows if they had dates.
select
    as_of,
    settings,
    (
        select max(samples.observed_at)::date from samples
        where samples.run_id = $run_id
    ) as last_day
from runs
where study = $study and run_id = $run_id
