-- One row per campaign that contacts anyone: held-out people on each side of its lowest risk.
with called as (
    select
        campaigns.campaign,
        holdout_risks.is_case,
        holdout_risks.weight,
        holdout_risks.risk >= campaigns.min_risk as is_listed
    from campaigns
    inner join runs on campaigns.run_id = runs.run_id
    inner join holdout_risks on runs.model_id = holdout_risks.model_id
    where campaigns.run_id = $run_id and campaigns.min_risk is not null
)

select
    campaign,
    sum(if(is_listed and is_case, weight, 0)) as true_positives,
    sum(if(is_listed and not is_case, weight, 0)) as false_positives,
    sum(if(not is_listed and is_case, weight, 0)) as false_negatives,
    sum(if(not is_listed and not is_case, weight, 0)) as true_negatives
from called
group by campaign
