-- One row per campaign and measured list, and one for its pool: the latest of each.
select effects.*
from effects
inner join runs on effects.run_id = runs.run_id
where runs.study = $study
qualify
    row_number() over (
        partition by effects.campaign, effects.scope, effects.list_id order by runs.finished_at desc
    ) = 1
order by effects.campaign
