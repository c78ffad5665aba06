-- One row per scored entity, with the first reason to leave it out, or NULL.
select
    entity_id,
    null::varchar as person_id,
    risk,
    case
        when entity_id in (from {gone}) then 'gone'
        when entity_id in (from {known_cases}) then 'had_event'
        when $has_condition and entity_id not in (from {eligible}) then 'ineligible'
        when entity_id in (from {excluded}) then 'excluded'
        when entity_id in (from {erased}) then 'erased'
        when entity_id in (from {refused}) then 'refused'
        when entity_id in (from {wrong_details}) then 'wrong_details'
        when entity_id in (from {cooling}) then 'cooldown'
        when entity_id in (from {listed}) then 'other_campaign'
    end as reason
from scores
where run_id = $run_id
