-- One row per study and flow: its last successful run; but the champion's training run, and the last outcomes of the newest scores that have any.
create or replace view latest_runs as
with champion_runs as (
    select models.run_id
    from risklist.models
    inner join risklist.latest_promotions on models.model_id = latest_promotions.model_id
)

select runs.* replace (runs.warnings::varchar[] as warnings)
from risklist.runs
left join champion_runs on runs.run_id = champion_runs.run_id
left join risklist.runs as scored on runs.flow = 'outcomes' and runs.scores_run_id = scored.run_id
where runs.status = 'succeeded'
qualify row_number() over (
    partition by runs.study, runs.flow
    order by
        champion_runs.run_id is null asc,
        coalesce(scored.as_of, scored.finished_at::date) desc,
        scored.finished_at desc,
        runs.finished_at desc
) = 1
