-- One row per scored entity whose outcome is known.
select
    scores.entity_id,
    scores.risk,
    known.is_case::double as event,
    scores.entity_id in (select members.entity_id from {members} as members) as is_listed
from scores
inner join {known} as known on scores.entity_id = known.entity_id
where scores.run_id = {run_id}
