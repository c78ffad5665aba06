-- One row per other scoring run on which a campaign was measured: its latest measurement.
select effects.*
from effects
inner join runs on effects.run_id = runs.run_id
where
    runs.study = $study
    and runs.scores_run_id != $scores_run_id
    and effects.campaign = $campaign
    and effects.scope = 'run'
qualify row_number() over (partition by runs.scores_run_id order by runs.finished_at desc) = 1
