-- One row if the study has a champion, with the settings that it was trained under.
select
    latest_models.*,
    runs.settings
from latest_models
inner join runs on latest_models.run_id = runs.run_id
where latest_models.study = $study and latest_models.is_champion
