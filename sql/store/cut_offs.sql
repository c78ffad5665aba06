-- One row per stratum of a scoring run.
select
    top_fraction,
    min_risk
from lift_strata
where run_id = $run_id
order by top_fraction
