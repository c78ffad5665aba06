-- One row for the scored people who are on one of some lists, and one for the rest.
select
    scores.entity_id in (
        select members.entity_id from list_members as members
        where members.study = $study and list_contains($list_ids::varchar[], members.list_id)
    ) as is_listed,
    count(*) as scored,
    count(known.is_case) as people,
    count(*) filter (where known.is_case) as events
from scores
left join risklist_known as known on scores.entity_id = known.entity_id
where scores.run_id = $run_id
group by is_listed
