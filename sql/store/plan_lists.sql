-- One row per campaign of a plan, with its list's id if it is in use.
select
    campaigns.campaign,
    runs.scores_run_id,
    used_lists.list_id
from campaigns
inner join runs on campaigns.run_id = runs.run_id
left join used_lists
    on campaigns.run_id = used_lists.run_id and campaigns.campaign = used_lists.campaign
where campaigns.run_id = $run_id
order by campaigns.position
