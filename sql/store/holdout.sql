-- One row per held-out row of a model.
select
    is_case,
    risk,
    weight
from holdout_risks
where model_id = $model_id
