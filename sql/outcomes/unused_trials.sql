-- One row per campaign with a control arm: its last plan on these scores, as a list.
with lists as (
    select campaigns.*
    from campaigns
    inner join runs on campaigns.run_id = runs.run_id
    where runs.scores_run_id = $scores_run_id
    qualify row_number() over (partition by campaigns.campaign order by runs.finished_at desc) = 1
)

select
    null::varchar as list_id,
    lists.campaign,
    lists.run_id as plan_run_id,
    lists.contacted,
    lists.controls,
    lists.events_prevented / lists.contacted as assumed_rate_drop,
    lists.expected_events / lists.contacted as assumed_rate,
    count(labels.is_case) filter (where targets.arm = 'contact') as contact_people,
    count(*) filter (where labels.is_case and targets.arm = 'contact') as contact_events,
    count(labels.is_case) filter (where targets.arm = 'control') as control_people,
    count(*) filter (where labels.is_case and targets.arm = 'control') as control_events,
    count(*) - count(labels.is_case) as unknown_people
from lists
inner join targets on lists.run_id = targets.run_id and lists.campaign = targets.campaign
left join risklist_known as labels on targets.entity_id = labels.entity_id
where lists.controls > 0
group by all
order by lists.campaign
