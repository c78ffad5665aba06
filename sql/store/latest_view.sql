-- The rows of each study's current runs.
create or replace view {view_name} as
select
    latest_runs.study,
    results.*
from risklist.{table_name} as results
inner join risklist.latest_runs on results.run_id = latest_runs.run_id
