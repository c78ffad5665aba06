-- One row per study, used list and person in either of its arms.
create or replace view list_members as
select
    lists.study,
    lists.list_id, -- The list.
    lists.campaign, -- The campaign's name.
    lists.listed_on, -- The day of contact.
    targets.entity_id, -- The id, as in the source.
    targets.rank, -- The place on the list, from 1, counting both arms.
    targets.risk, -- The probability of the event.
    targets.intervention, -- What the person got or, as a control, would have got.
    targets.arm, -- contact or control.
    known_outcomes.is_case -- Whether the person had the event. NULL if unknown.
from risklist.lists
inner join risklist.targets
    on lists.plan_run_id = targets.run_id and lists.campaign = targets.campaign
anti join risklist.withheld
    on
        targets.run_id = withheld.run_id
        and targets.campaign = withheld.campaign
        and targets.entity_id = withheld.entity_id
left join risklist.known_outcomes
    on
        lists.outcomes_run_id = known_outcomes.run_id
        and targets.entity_id = known_outcomes.entity_id
