-- One row per study and entity, from the last successful scoring run.
create or replace view latest_scores as
select
    latest_runs.study,
    scores.*,
    latest_runs.model_id
from risklist.scores
inner join risklist.latest_runs on scores.run_id = latest_runs.run_id
