-- One row per eligible entity near the top, in order.
select
    entity_id,
    person_id,
    risk,
    is_control
from {people}
where reason is null and risk >= $least_risk
order by risk desc, md5_number_lower($seed || ':tie:' || entity_id) asc, entity_id asc
limit $size
