-- One row per person to contact.
with listed as (
    select * replace (carry::map (varchar, varchar) as carry)
    from targets
    where run_id = $run_id and arm = 'contact' and campaign = coalesce($campaign, campaign)
)

select {selected}
from listed as targets
inner join campaigns on targets.run_id = campaigns.run_id and targets.campaign = campaigns.campaign
order by campaigns.position, targets.rank
