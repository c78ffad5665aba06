-- One row: the people of a list who are on another list of its pool too, within some days of it.
with lists as (
    select
        runs.run_id,
        coalesce(used_lists.used_on, runs.as_of, runs.finished_at::date) as used_on
    from runs
    left join used_lists on runs.run_id = used_lists.run_id and used_lists.campaign = $campaign
),

pool as (
    select
        other.run_id,
        abs(other.used_on - this_list.used_on) as days
    from lists as other
    cross join lists as this_list
    where this_list.run_id = $run_id and list_contains($others, other.run_id)
),

listed as (
    select entity_id from targets
    where run_id = $run_id and campaign = $campaign
)

select
    count(distinct targets.entity_id) as people,
    min(pool.days) as days
from targets
inner join pool on targets.run_id = pool.run_id
semi join listed on targets.entity_id = listed.entity_id
where targets.campaign = $campaign and pool.days < $days
