-- One row per scored entity, with its arm. md5 is the same in every DuckDB version.
select
    people.*,
    md5_number_lower(
        concat('redraw' || again.redraws || ':', {draw})
        || coalesce(firsts.first_id, people.person_id, people.entity_id)
    ) < {control_limit}::ubigint as is_control
from {people} as people
left join {first_ids} as firsts on coalesce(people.person_id, people.entity_id) = firsts.id
left join {redraws} as again on coalesce(people.person_id, people.entity_id) = again.id
