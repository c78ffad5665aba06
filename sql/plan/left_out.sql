-- One row per scored entity, with the first reason to leave it out, or NULL.
select
    entity_id,
    null::varchar as person_id,
    risk,
    case
        when $has_condition and entity_id not in (from risklist_eligible) then 'ineligible'
        when entity_id in (from risklist_excluded) then 'excluded'
        when entity_id in (from risklist_cooling) then 'cooldown'
        when entity_id in (from risklist_listed) then 'other_campaign'
    end as reason
from scores
where run_id = $run_id
