-- One row per change of a study's champion, from the newest back.
select
    promotions.*,
    models.name
from promotions
inner join models on promotions.model_id = models.model_id
where promotions.study = $study
order by promotions.promoted_at desc
