-- One row per run that has counted a rate, from the newest back.
select
    settings,
    cases,
    cases / (people - unknown_labels) as population_rate,
    coalesce((
        select checks.observed from checks
        where checks.run_id = runs.run_id and checks.name = 'prevalence_drift'
    ), 1) as change_found
from runs
where
    study = $study
    and flow = 'train'
    and status = 'succeeded'
    and json_extract_string(settings, '/data/population_rate') is null
order by finished_at desc
