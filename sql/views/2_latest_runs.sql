-- One row per study and flow: its last successful run or, for train, the champion's.
create or replace view latest_runs as
with champion_runs as (
    select models.run_id
    from risklist.models
    inner join risklist.latest_promotions on models.model_id = latest_promotions.model_id
)

select runs.* replace (runs.warnings::varchar[] as warnings)
from risklist.runs
left join champion_runs on runs.run_id = champion_runs.run_id
where runs.status = 'succeeded'
qualify row_number() over (
    partition by runs.study, runs.flow
    order by champion_runs.run_id is null asc, runs.finished_at desc
) = 1
