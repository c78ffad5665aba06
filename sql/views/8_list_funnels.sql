-- One row per study, used list that is not cancelled, and intervention: what was done about it.
create or replace view list_funnels as
with places as (
    select
        study,
        list_id,
        intervention,
        arm,
        status,
        is_case is not null as has_outcome
    from risklist.list_members
    union all by name
    select * from risklist.erased_places
),

marked as (
    select
        *,
        arm = 'contact' as is_contact,
        status != 'not tried' as is_tried,
        status in ('reached', 'took part', 'refused') as is_reached
    from places
),

counted as (
    select
        study,
        list_id,
        intervention, -- What its people got or, as controls, would have got.
        count(*) filter (is_contact) as listed, -- People in the contact arm.
        count(*) filter (is_contact and is_tried) as tried, -- Those known to have been tried.
        count(*) filter (is_contact and is_reached) as reached, -- Those reached, refusals included.
        count(*) filter (is_contact and status = 'took part') as took_part, -- Those who took part.
        count(*) filter (is_contact and status = 'refused') as refused, -- Those who refused.
        count(*) filter (
            is_contact and status = 'wrong details'
        ) as wrong_details, -- Those whose details were wrong.
        count(*) filter (is_contact and status = 'not tried') as not_tried, -- Those not tried.
        count(*) filter (is_contact and status is null) as no_status, -- Those with no status.
        count(*) filter (not is_contact and is_tried) as controls_tried, -- Controls who were tried.
        count(*) filter (
            is_contact and is_reached and has_outcome
        ) as reached_with_outcome, -- Those reached whose outcome is known.
        count(*) filter (
            not is_contact and is_reached and has_outcome
        ) as controls_reached_with_outcome -- Controls who were reached, and whose outcome is known.
    from marked
    group by study, list_id, intervention
)

select
    counted.*,
    lists.campaign,
    lists.listed_on,
    lists.has_statuses -- Whether any status is on record for the list.
from counted
inner join risklist.lists on counted.study = lists.study and counted.list_id = lists.list_id
