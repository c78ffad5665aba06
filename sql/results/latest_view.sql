-- The rows of each study's current runs.
create or replace view {view_name} as
select
    latest_runs.study,
    own.*
from risklist.{table_name} as own
inner join risklist.latest_runs on own.run_id = latest_runs.run_id
