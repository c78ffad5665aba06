-- One row per member of a round's lists, with what is now known of them.
select
    members.list_id,
    members.entity_id,
    members.intervention,
    members.arm,
    members.risk,
    gone.entity_id is not null as is_gone,
    if(gone.entity_id is null, known.is_case, null) as is_case
from {members} as members
left join {known} as known on members.entity_id = known.entity_id
left join {gone} as gone on members.entity_id = gone.entity_id
