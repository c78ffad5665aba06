-- One row per risk that a person was given, from the oldest on.
select
    runs.study,
    scores.entity_id,
    scores.risk,
    scores.stratum,
    scores.run_id,
    coalesce(runs.as_of, runs.finished_at::date) as day
from {scores} as scores
inner join runs on scores.run_id = runs.run_id
order by runs.study, day, runs.finished_at, scores.entity_id
