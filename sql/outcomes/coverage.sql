-- One row for the scored people who are on one of some lists, and one for the rest.
select
    scores.entity_id in (select members.entity_id from {members} as members) as is_listed,
    count(*) as scored,
    count(known.is_case) as people,
    count(*) filter (where known.is_case) as events
from scores
left join {known} as known on scores.entity_id = known.entity_id
anti join {gone} as gone on scores.entity_id = gone.entity_id
where scores.run_id = $run_id
group by is_listed
