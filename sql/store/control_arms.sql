-- One row per measured list of a campaign and intervention on it. A control counts under what they
-- would have got. Someone on two lists of one day counts on the later.
with members as (
    select *
    from list_members
    where study = $study and campaign = $campaign and listed_on <= $day and is_case is not null
    qualify row_number() over (
        partition by listed_on, entity_id order by list_id[2:]::integer desc
    ) = 1
),

arms as (
    select
        list_id,
        intervention,
        count(*) filter (where arm = 'contact') as contact_people,
        count(*) filter (where arm = 'contact' and is_case) as contact_events,
        count(*) filter (where arm = 'control') as control_people,
        count(*) filter (where arm = 'control' and is_case) as control_events
    from members
    group by list_id, intervention
    having contact_people > 0 and control_people > 0
)

select
    arms.*,
    runs.settings
from arms
inner join lists on lists.study = $study and arms.list_id = lists.list_id
inner join runs on lists.outcomes_run_id = runs.run_id
order by arms.list_id, arms.intervention
