-- One row per scored entity, with the first reason to leave it out, or NULL.
select
    entity_id,
    risk,
    case
        when not {is_eligible} then 'ineligible'
        when {is_excluded} then 'excluded'
        when {is_cooling} then 'cooldown'
        when {is_listed} then 'other_campaign'
    end as reason
from scores
where run_id = {run_id}
