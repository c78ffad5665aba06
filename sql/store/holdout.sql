-- One row per held-out row of a model. An earlier release's rows are each taken for one person.
select
    is_case,
    risk,
    weight,
    coalesce(period, 0) as period,
    coalesce(person_number, row_number() over ()) as person_number
from holdout_risks
where model_id = $model_id
