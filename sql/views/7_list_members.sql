-- One row per study, used list that is not cancelled, and person in either of its arms.
create or replace view list_members as
with received as (
    select
        given.study,
        given.list_id,
        given.entity_id,
        arg_max(given.status, list_position(
            ['not tried', 'not reached', 'wrong details', 'reached', 'took part'], given.status
        )) as furthest,
        max(given.day) filter (where given.status in ('reached', 'took part')) as reached_on,
        max(coalesce(given.day, greatest(given.received_at::date, records.listed_on))) filter (
            where given.status = 'refused'
        ) as refused_on,
        arg_max(given.received_at, given.day) filter (
            where given.status in ('reached', 'took part')
        ) <= max(given.received_at) filter (
            where given.status = 'refused' and given.day is null
        ) as is_refusal_last
    from risklist.latest_contacts as given
    inner join risklist.list_records as records
        on given.study = records.study and given.list_id = records.list_id
    group by given.study, given.list_id, given.entity_id
),

stands as (
    select
        *,
        if(
            refused_on is null or (reached_on > refused_on and is_refusal_last is not true),
            furthest,
            'refused'
        ) as status
    from received
)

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
    coalesce(outcomes.is_gone, false) as is_gone, -- Whether they were no longer at risk on its day.
    stands.status -- The one that stands, of those received. NULL if there is none.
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
left join stands
    on
        lists.study = stands.study
        and lists.list_id = stands.list_id
        and targets.entity_id = stands.entity_id
where lists.cancelled_at is null
