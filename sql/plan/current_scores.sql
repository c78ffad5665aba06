-- One row, if the study has been scored.
select
    latest_runs.run_id,
    latest_runs.model_id,
    latest_runs.source_fingerprint,
    latest_runs.as_of,
    latest_runs.model_id in (
        select latest_promotions.model_id from latest_promotions
    ) as is_champion,
    if(models.holdout_from is null, null, coalesce(models.period_swing, 0)) as period_swing,
    latest_runs.settings ->> '$.data.person' as person
from latest_runs
inner join models on latest_runs.model_id = models.model_id
where latest_runs.study = $study and latest_runs.flow = 'score'
