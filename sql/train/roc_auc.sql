-- One row.
select value from metrics
where model_id = $model_id and metric = 'roc_auc'
