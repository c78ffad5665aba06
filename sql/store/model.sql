-- One row: a stored model.
select models.*
from models
inner join runs on models.run_id = runs.run_id
where runs.study = $study and models.model_id = $model_id
