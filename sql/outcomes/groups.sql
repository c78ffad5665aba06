-- One row per narrow group of risks, from the highest down. No group straddles a cut-off, and
-- the tie at a cut-off is a group of its own.
select
    min(scores.risk) as min_risk,
    max(scores.risk) as max_risk,
    count(*)::double as scored,
    count(labels.is_case)::double as people,
    count(*) filter (where labels.is_case)::double as events,
    coalesce(sum(scores.risk) filter (where labels.is_case is not null), 0) as predicted
from scores
left join {known} as labels on scores.entity_id = labels.entity_id
where scores.run_id = $run_id
group by
    scores.stratum,
    scores.risk in (
        select lift_strata.min_risk from lift_strata
        where lift_strata.run_id = $run_id
    ),
    floor(ln(scores.risk + 1e-300) * 100)
order by min_risk desc
