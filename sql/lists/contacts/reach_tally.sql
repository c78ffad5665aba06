-- One row per audited column and group, over the contact arms of the lists that have statuses.
with received as (
    select
        list_id,
        entity_id,
        status
    from latest_contacts
    where study = $study
    union all by name
    select * exclude (day) from {new_statuses}
),

answers as (
    select
        list_id,
        entity_id,
        bool_or(status != 'not tried') as is_tried,
        bool_or(status in ('reached', 'took part', 'refused')) as is_reached
    from received
    group by list_id, entity_id
)

select
    scored_groups.column_name,
    scored_groups.group_name,
    count(*) as listed,
    count(*) filter (answers.is_tried) as tried,
    count(*) filter (answers.is_reached) as reached
from {places} as places
inner join scored_groups
    on places.scores_run_id = scored_groups.run_id and places.entity_id = scored_groups.entity_id
left join answers on places.list_id = answers.list_id and places.entity_id = answers.entity_id
where
    places.arm = 'contact'
    and not places.is_cancelled
    and places.list_id in (select received.list_id from received)
    and list_contains($columns::varchar[], scored_groups.column_name)
group by scored_groups.column_name, scored_groups.group_name
order by list_position($columns::varchar[], scored_groups.column_name)
