-- One row per row of a study's health, from the oldest on, with its model's training run.
select
    health.*,
    models.run_id as trained_run_id,
    scored.settings,
    scored.finished_at as scored_at,
    scored.as_of is not null as is_dated,
    (
        select min(runs.finished_at) from runs
        where
            runs.scores_run_id = health.scores_run_id
            and runs.flow = 'outcomes'
            and runs.status = 'succeeded'
    ) as first_measured_at
from health
inner join runs as scored on health.scores_run_id = scored.run_id
inner join models on health.model_id = models.model_id
where scored.study = $study
order by health.as_of, scored.finished_at
