-- One row per eligible entity near the top, in order. md5 is the same in every DuckDB version.
select
    entity_id,
    person_id,
    risk,
    md5_number_lower($seed || $draw || coalesce(firsts.first_id, person_id, entity_id))
    < $control_limit::ubigint as is_control
from risklist_people
left join risklist_first_ids as firsts on coalesce(person_id, entity_id) = firsts.id
where reason is null and risk >= $least_risk
order by risk desc, md5_number_lower($seed || ':tie:' || entity_id) asc, entity_id asc
limit $size
