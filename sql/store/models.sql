-- One row per model of a study, from the newest back.
with headline as (
    select
        model_id,
        max(value) filter (where metric = 'roc_auc') as roc_auc,
        max(value) filter (where metric = 'log_loss') as log_loss
    from metrics
    group by model_id
)

select
    models.* exclude (features, profile, model),
    runs.finished_at,
    headline.roc_auc,
    headline.log_loss,
    latest_promotions.model_id is not null as is_champion
from models
inner join runs on models.run_id = runs.run_id
inner join headline on models.model_id = headline.model_id
left join latest_promotions on models.model_id = latest_promotions.model_id
where runs.study = $study
order by runs.finished_at desc, headline.log_loss asc
