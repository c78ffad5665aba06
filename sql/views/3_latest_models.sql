-- One row per study and candidate of the champion's training run.
create or replace view latest_models as
select
    latest_runs.study,
    models.*,
    latest_promotions.model_id is not null as is_champion
from models
inner join latest_runs on models.run_id = latest_runs.run_id
left join latest_promotions on models.model_id = latest_promotions.model_id
