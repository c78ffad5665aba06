-- One row per person to contact.
select {selected}
from targets
inner join campaigns on targets.run_id = campaigns.run_id and targets.campaign = campaigns.campaign
where
    targets.run_id = $run_id
    and targets.arm = 'contact'
    and targets.campaign = coalesce($campaign, targets.campaign)
order by campaigns.position, targets.rank
