-- One row per study and candidate of the champion's training run.
create or replace view latest_models as
select
    latest_runs.study,
    models.*,
    latest_promotions.model_id is not null as is_champion
from risklist.models
inner join risklist.latest_runs on models.run_id = latest_runs.run_id
left join risklist.latest_promotions on models.model_id = latest_promotions.model_id
