-- One row per list and intervention on it. A control counts under what they would have got, and
-- whoever was gone before the day of contact counts in neither arm.
select
    list_id,
    intervention,
    count(*) filter (where arm = 'contact' and not is_gone) as contacts,
    count(*) filter (where arm = 'control' and not is_gone) as controls,
    count(is_case) filter (where arm = 'contact') as contact_people,
    count(*) filter (where arm = 'contact' and is_case) as contact_events,
    count(is_case) filter (where arm = 'control') as control_people,
    count(*) filter (where arm = 'control' and is_case) as control_events,
    count(*) filter (where is_gone) as gone_people,
    coalesce(sum(risk) filter (where is_case is not null), 0) as predicted_events
from {members}
group by list_id, intervention
order by list_id, intervention
