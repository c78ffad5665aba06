-- One row per successful scoring run of a study, from the newest back.
with outcomes as (
    select
        scores_run_id,
        arg_max(run_id, finished_at) as run_id,
        arg_max(unknown_labels, finished_at) as unknown_labels
    from runs
    where flow = 'outcomes' and status = 'succeeded'
    group by scores_run_id
),

stored as (
    select distinct run_id from scores
)

select
    runs.run_id,
    runs.finished_at,
    runs.model_id,
    runs.people,
    runs.as_of,
    runs.settings,
    stored.run_id is not null as has_scores,
    outcomes.run_id as outcomes_run_id,
    outcomes.unknown_labels as unknown_people,
    exists(
        select 1 from latest_runs
        where runs.run_id in (latest_runs.run_id, latest_runs.scores_run_id)
    ) as is_current
from runs
left join stored on runs.run_id = stored.run_id
left join outcomes on runs.run_id = outcomes.scores_run_id
where runs.study = $study and runs.flow = 'score' and runs.status = 'succeeded'
order by runs.finished_at desc
