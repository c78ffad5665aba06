-- One row per campaign of a plan, with the lists that it has been used as.
with arms as (
    -- Counted anew, since someone may have been erased.
    select
        campaign,
        count(*) filter (where arm = 'contact') as contacts,
        count(*) filter (where arm = 'control') as controls
    from targets
    where run_id = $run_id
    group by campaign
)

select
    campaigns.campaign,
    coalesce(arms.contacts, 0) as contacts,
    coalesce(arms.controls, 0) as controls,
    coalesce(campaigns.planned_for, runs.as_of, runs.finished_at::date) as planned_for,
    coalesce(campaigns.arm_draw, 0) as arm_draw,
    campaigns.expected_events / nullif(campaigns.contacted, 0) as assumed_rate,
    campaigns.events_prevented / nullif(campaigns.contacted, 0) as assumed_rate_drop,
    array(
        select used_lists.list_id from used_lists
        where used_lists.run_id = campaigns.run_id and used_lists.campaign = campaigns.campaign
    ) as list_ids
from campaigns
inner join runs on campaigns.run_id = runs.run_id
left join arms on campaigns.campaign = arms.campaign
where campaigns.run_id = $run_id
order by campaigns.position
