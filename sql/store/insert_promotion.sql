-- Makes a model its study's champion. The time always rises, even if the clock was set back.
insert into promotions by name
select
    $study as study,
    $model_id as model_id,
    arg_max(promotions.model_id, promotions.promoted_at) as previous_model_id,
    $run_id as run_id,
    $reason as reason,
    greatest(now()::timestamp, max(promotions.promoted_at) + interval 1 microsecond) as promoted_at
from promotions
where promotions.study = $study
