-- One row per study, used list that is not cancelled, and person in either of its arms.
create or replace view list_members as
select
    lists.study,
    lists.list_id,
    lists.campaign,
    lists.listed_on,
    targets.entity_id, -- The id, as in the source.
    targets.rank, -- The place on the list, from 1, counting both arms.
    targets.risk, -- The probability of the event.
    targets.intervention, -- What the person got or, as a control, would have got.
    targets.arm, -- contact or control.
    outcomes.is_case, -- Whether the person had the event in the list's window. NULL if unknown.
    targets.person_id, -- The data.person column, if the study had one.
    coalesce(outcomes.is_gone, false) as is_gone -- Whether they were no longer at risk on its day.
from risklist.lists
inner join risklist.targets
    on lists.plan_run_id = targets.run_id and lists.campaign = targets.campaign
anti join risklist.withheld
    on
        targets.run_id = withheld.run_id
        and lists.list_id = withheld.list_id
        and targets.entity_id = withheld.entity_id
left join risklist.list_outcomes as outcomes
    on
        lists.outcomes_run_id = outcomes.run_id
        and lists.list_id = outcomes.list_id
        and targets.entity_id = outcomes.entity_id
where lists.cancelled_at is null
