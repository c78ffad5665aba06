-- One row per study and used list, with its latest outcomes.
create or replace view lists as
with first_uses as (
    select
        runs.study,
        runs.scores_run_id,
        used_lists.*
    from risklist.used_lists
    inner join risklist.runs on used_lists.run_id = runs.run_id
    qualify row_number() over (
        partition by runs.study, used_lists.list_id order by used_lists.recorded_at
    ) = 1
),

left_off as (
    select
        withheld.run_id,
        withheld.campaign,
        count(*) filter (where targets.arm = 'contact') as contacts,
        count(*) filter (where targets.arm = 'control') as controls
    from risklist.withheld
    inner join risklist.targets
        on
            withheld.run_id = targets.run_id
            and withheld.campaign = targets.campaign
            and withheld.entity_id = targets.entity_id
    group by all
),

measured as (
    select
        runs.study,
        list_results.*
    from risklist.list_results
    inner join risklist.runs on list_results.run_id = runs.run_id
    qualify row_number() over (
        partition by runs.study, list_results.list_id order by runs.finished_at desc
    ) = 1
)

select
    first_uses.study,
    first_uses.list_id, -- The list, as L1, L2 and so on within its study.
    first_uses.campaign, -- The campaign's name.
    first_uses.used_on as listed_on, -- The day of contact.
    first_uses.run_id as plan_run_id, -- The planning run.
    first_uses.scores_run_id,
    campaigns.contacted - coalesce(left_off.contacts, 0) as contacts, -- People in the contact arm.
    campaigns.controls - coalesce(left_off.controls, 0) as controls, -- People in the control arm.
    measured.run_id as outcomes_run_id, -- The run that last measured it. NULL if none has.
    measured.known_people, -- Its members, in both arms, whose outcome is known.
    measured.events, -- Events among them.
    measured.unknown_people -- Its members whose outcome was unknown to that run.
from first_uses
inner join risklist.campaigns
    on first_uses.run_id = campaigns.run_id and first_uses.campaign = campaigns.campaign
left join left_off
    on first_uses.run_id = left_off.run_id and first_uses.campaign = left_off.campaign
left join measured on first_uses.study = measured.study and first_uses.list_id = measured.list_id
