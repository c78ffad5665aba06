-- One row per study, day and ranking of its latest backtest.
create or replace view latest_backtests as
select
    latest_runs.study,
    backtests.*,
    max(backtests.found) filter (where backtests.ranking = 'model') over (
        partition by backtests.run_id, backtests.as_of
    ) - backtests.found as gain -- The events that the model found that day, less this ranking's.
from risklist.backtests
inner join risklist.latest_runs on backtests.run_id = latest_runs.run_id
