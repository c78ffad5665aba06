-- One row per entity that could be listed. A person's rows are adjacent, and people are shuffled.
with pool as (
    select
        people.entity_id,
        people.person_id,
        people.risk,
        people.reason is null as is_first,
        coalesce(people.person_id, people.entity_id) as person,
        terms.* exclude (entity_id)
    from risklist_people as people
    inner join risklist_terms as terms on people.entity_id = terms.entity_id
    where coalesce(people.reason, 'same_person') = 'same_person' and people.risk > 0
)

select
    pool.* exclude (person),
    md5_number_lower($seed || $draw || coalesce(firsts.first_id, person))
    < $control_limit::ubigint as is_control
from pool
left join risklist_first_ids as firsts on person = firsts.id
order by md5_number_lower($seed || ':tie:' || person) asc, person asc, is_first desc, entity_id asc
