-- One row per group of the population, with its people who could be listed.
select
    terms.group_name,
    bool_or(people.reason is distinct from 'ineligible') as is_eligible,
    count(distinct coalesce(people.person_id, people.entity_id)) filter (
        coalesce(people.reason, 'same_person') = 'same_person'
    ) as eligible
from risklist_people as people
inner join risklist_terms as terms on people.entity_id = terms.entity_id
group by terms.group_name
order by terms.group_name
