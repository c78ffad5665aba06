-- One row: how many of a list's contacts were due a contact, too close in time, from another
-- used list on the same scores. Such lists do not cool each other.
with others as (
    select targets.entity_id
    from used_lists
    inner join runs on used_lists.run_id = runs.run_id
    inner join targets
        on used_lists.run_id = targets.run_id and used_lists.campaign = targets.campaign
    where
        runs.scores_run_id = $scores_run_id
        and runs.run_id != $run_id
        and targets.arm = 'contact'
        and abs($as_of::date - used_lists.used_on) < $days
)

select count(*) as people
from targets
semi join others on targets.entity_id = others.entity_id
where targets.run_id = $run_id and targets.campaign = $campaign and targets.arm = 'contact'
