-- One row per used list of a round: its arms, as far as their outcomes are known.
select
    lists.list_id,
    lists.campaign,
    lists.plan_run_id,
    lists.contacts as contacted,
    lists.controls,
    campaigns.events_prevented / campaigns.contacted as assumed_rate_drop,
    campaigns.expected_events / campaigns.contacted as assumed_rate,
    count(known.is_case) filter (where members.arm = 'contact') as contact_people,
    count(*) filter (where known.is_case and members.arm = 'contact') as contact_events,
    count(known.is_case) filter (where members.arm = 'control') as control_people,
    count(*) filter (where known.is_case and members.arm = 'control') as control_events,
    count(members.entity_id) - count(known.is_case) as unknown_people,
    coalesce(sum(members.risk) filter (where known.is_case is not null), 0) as predicted_events
from lists
inner join campaigns on lists.plan_run_id = campaigns.run_id and lists.campaign = campaigns.campaign
left join list_members as members on lists.study = members.study and lists.list_id = members.list_id
left join risklist_known as known on members.entity_id = known.entity_id
where lists.study = $study and list_contains($list_ids::varchar[], lists.list_id)
group by all
order by any_value(lists.list_id[2:]::integer)
