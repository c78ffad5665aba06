-- The rows of each study's current runs, without the candidates that are not the champion.
create or replace view {view_name} as
select
    latest_runs.study,
    results.*
from risklist.{table_name} as results
inner join risklist.latest_runs on results.run_id = latest_runs.run_id
left join risklist.latest_promotions on latest_runs.study = latest_promotions.study
where
    latest_runs.flow != 'train'
    or results.model_id = coalesce(latest_promotions.model_id, latest_runs.model_id)
