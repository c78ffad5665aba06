-- One row per group of the population, with its people who could be listed.
select
    particulars.group_name,
    bool_or(people.reason is distinct from 'ineligible') as is_eligible,
    count(distinct coalesce(people.person_id, people.entity_id)) filter (
        coalesce(people.reason, 'same_person') = 'same_person'
    ) as eligible
from {people} as people
inner join {particulars} as particulars on people.entity_id = particulars.entity_id
group by particulars.group_name
order by particulars.group_name
