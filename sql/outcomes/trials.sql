-- One row per campaign with a control arm on these scores: its last used list, or else its last.
with lists as (
    select campaigns.*
    from campaigns
    inner join runs on campaigns.run_id = runs.run_id
    left join used_lists
        on campaigns.run_id = used_lists.run_id and campaigns.campaign = used_lists.campaign
    where runs.scores_run_id = $scores_run_id
    qualify row_number() over (
        partition by campaigns.campaign
        order by used_lists.recorded_at desc nulls last, runs.finished_at desc
    ) = 1
)

select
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
left join read_parquet($file, hive_partitioning = false) as labels
    on targets.entity_id = labels.entity_id
where lists.controls > 0
group by all
order by lists.campaign
