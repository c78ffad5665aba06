-- One row per list of a campaign that was measured: its latest measurement. A plan that was never
-- used goes by its scores.
select
    effects.*,
    runs.scores_run_id
from effects
inner join runs on effects.run_id = runs.run_id
where runs.study = $study and effects.campaign = $campaign and effects.scope = 'run'
qualify row_number() over (
    partition by coalesce(effects.list_id, runs.scores_run_id) order by runs.finished_at desc
) = 1
