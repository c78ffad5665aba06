-- Corrects the day on which a plan's lists were used.
update used_lists set used_on = $used_on
where run_id = $run_id and campaign = coalesce($campaign, campaign)
