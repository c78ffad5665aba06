-- One row per list of a study that stands: its model, its cost, and what its plan promised.
-- Someone who was taken off it, or is known not to have been tried, takes a share of both along.
with given as (
    select
        list_id,
        intervention,
        listed - not_tried as contacts
    from list_funnels
    where study = $study
),

shares as (
    select
        lists.list_id,
        runs.model_id,
        given.contacts,
        given.contacts / budgets.contacted as share,
        budgets.cost::double as cost,
        budgets.events_prevented,
        budgets.events_prevented_low,
        budgets.events_prevented_high
    from lists
    inner join runs on lists.scores_run_id = runs.run_id
    inner join given on lists.list_id = given.list_id
    inner join budgets
        on
            lists.plan_run_id = budgets.run_id
            and lists.campaign = budgets.campaign
            and given.intervention = budgets.intervention
    where lists.study = $study and budgets.contacted > 0
)

select
    list_id,
    model_id,
    sum(contacts) as contacts_made,
    sum(share * cost) as cost,
    sum(share * events_prevented) as promised,
    sum(share * coalesce(events_prevented_low, events_prevented)) as promised_low,
    sum(share * coalesce(events_prevented_high, events_prevented)) as promised_high
from shares
group by list_id, model_id
