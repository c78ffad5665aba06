-- One row: the first day on which all that a training run learnt from was known, if it had dates.
select
    if(
        json_type(settings, '/timeline') = 'OBJECT',
        as_of,
        (
            select max(samples.observed_at)::date from samples
            where samples.run_id = $run_id
        )
        + greatest(json_extract(settings, '/data/horizon_days')::integer, 1)
    ) as first_day
from runs
where study = $study and run_id = $run_id
