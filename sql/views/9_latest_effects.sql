-- One row per study and latest list with a control arm, and one per campaign and event for its pool.
create or replace view latest_effects as
with counted as (
    select
        lists.study,
        effects.*,
        lists.event_name,
        lists.event_case,
        lists.horizon_days,
        lists.is_latest
    from risklist.lists
    inner join risklist.effects
        on lists.outcomes_run_id = effects.run_id and lists.list_id = effects.list_id
    where lists.is_counted
),

pools as (
    select
        study,
        campaign,
        goal,
        event_name,
        event_case,
        horizon_days,
        [
            count(*), sum(contact_people), sum(contact_events), sum(control_people),
            sum(control_events), sum(unknown_people)
        ] as totals
    from counted
    group by all
)

select * exclude (is_latest) from counted
where is_latest
union all
-- A stored pool is current for as long as it adds up to the lists that count.
select
    pools.study,
    effects.*,
    pools.event_name,
    pools.event_case,
    pools.horizon_days
from pools
inner join risklist.runs on pools.study = runs.study
inner join risklist.effects
    on runs.run_id = effects.run_id and pools.campaign = effects.campaign
where
    effects.scope = 'pooled'
    and pools.goal = effects.goal
    and pools.totals = [
        effects.lists, effects.contact_people, effects.contact_events, effects.control_people,
        effects.control_events, effects.unknown_people
    ]
qualify row_number() over (
    partition by
        pools.study, pools.campaign, pools.goal, pools.event_name, pools.event_case,
        pools.horizon_days
    order by runs.finished_at desc
) = 1
