-- One row: a model's features, and the size of the test that it was put to.
select
    (
        select models.features from models
        where models.model_id = $model_id
    ) as features,
    count(*) as held_out_rows,
    count(*) filter (where is_case) as held_out_cases
from holdout_risks
where model_id = $model_id
