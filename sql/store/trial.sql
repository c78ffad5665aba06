-- One row, if the model was trained on a trial.
select trials.*
from trials
inner join models on trials.run_id = models.run_id
inner join runs on models.run_id = runs.run_id
where runs.study = $study and models.model_id = $model_id
