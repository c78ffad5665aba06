-- One row per held-out row of a model that has its audited groups.
select
    is_case,
    weight,
    risk,
    audit_groups::varchar as audit_groups
from holdout_risks
where model_id = $model_id and audit_groups is not null
