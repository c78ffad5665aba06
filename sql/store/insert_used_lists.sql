-- Records the use of a plan's lists. A list that is in use keeps its first date.
insert into used_lists by name
select
    campaigns.run_id,
    campaigns.campaign,
    $used_on as used_on,
    now()::timestamp as recorded_at
from campaigns
anti join used_lists
    on campaigns.run_id = used_lists.run_id and campaigns.campaign = used_lists.campaign
where campaigns.run_id = $run_id and campaigns.campaign = coalesce($campaign, campaigns.campaign)
