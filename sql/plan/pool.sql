-- One row per entity that could be listed. A person's rows are adjacent, and people are shuffled.
select
    people.* exclude (reason),
    people.reason is null as is_first,
    particulars.* exclude (entity_id)
from {people} as people
inner join {particulars} as particulars on people.entity_id = particulars.entity_id
where coalesce(people.reason, 'same_person') = 'same_person' and people.risk > 0
order by
    md5_number_lower($seed || ':tie:' || coalesce(people.person_id, people.entity_id)) asc,
    coalesce(people.person_id, people.entity_id) asc,
    is_first desc,
    people.entity_id asc
