-- One row per entity that is a case by its label or, while history has not changed since an earlier
-- list, by that list's outcomes.
select entity_id from {labelled}
union
select known_outcomes.entity_id
from lists
inner join runs on lists.scores_run_id = runs.run_id
inner join known_outcomes on lists.outcomes_run_id = known_outcomes.run_id
where
    lists.study = $study
    and lists.event_name = $event
    and lists.event_case = $event_case
    and lists.is_counted
    and lists.listed_on < $day
    and runs.source_fingerprint = $fingerprint
    and known_outcomes.is_case
