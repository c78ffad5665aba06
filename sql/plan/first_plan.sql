-- One row: the day of a campaign's first plan, if it has had one.
select
    arg_min(
        coalesce(campaigns.planned_for, runs.as_of, runs.finished_at::date), runs.finished_at
    ) as planned_for
from campaigns
inner join runs on campaigns.run_id = runs.run_id
where runs.study = $study and campaigns.campaign = $campaign
