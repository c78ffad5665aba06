-- One row per scoring run after which a person's outcome is known: the last word on it.
select
    runs.study,
    runs.scores_run_id as run_id,
    outcomes.entity_id,
    arg_max(outcomes.is_case, runs.finished_at) as is_case,
    any_value(coalesce(scored.as_of, scored.finished_at::date)) as day
from {known_outcomes} as outcomes
inner join runs on outcomes.run_id = runs.run_id
inner join runs as scored on runs.scores_run_id = scored.run_id
group by runs.study, runs.scores_run_id, outcomes.entity_id
order by day
