-- One row, if the study has been scored.
select
    latest_runs.run_id,
    latest_runs.model_id,
    latest_runs.source_fingerprint,
    latest_runs.as_of,
    lift_strata.events as expected_events,
    latest_runs.model_id in (
        select latest_promotions.model_id from latest_promotions
    ) as is_champion,
    coalesce(models.period_swing, 0) as period_swing,
    latest_runs.settings ->> '$.data.person' as person
from latest_runs
inner join lift_strata on latest_runs.run_id = lift_strata.run_id
inner join models on latest_runs.model_id = models.model_id
where latest_runs.study = $study and latest_runs.flow = 'score' and lift_strata.top_fraction = 1
