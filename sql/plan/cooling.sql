-- One row per entity on a list whose day of use is too near, before or after. Controls wait too,
-- or they alone would return to the next list and the arms would no longer be alike.
select distinct targets.entity_id
from used_lists
inner join runs on used_lists.run_id = runs.run_id
inner join targets on used_lists.run_id = targets.run_id and used_lists.campaign = targets.campaign
where
    runs.study = $study
    and runs.scores_run_id != $scores_run_id
    and abs($as_of::date - used_lists.used_on) < $days
