-- One row per list of a study that counts and has a control arm: its latest effect.
select effects.*
from lists
inner join effects on lists.outcomes_run_id = effects.run_id and lists.list_id = effects.list_id
where lists.study = $study and lists.is_counted
order by lists.recorded_at
