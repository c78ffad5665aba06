-- One row per person whom, on some day, only one of the model and another ranking listed.
with leads as (
    select
        person_id,
        is_case::integer as events,
        places[1] - places[$other] as lead_of_model
    from read_parquet($files, hive_partitioning = false)
)

select
    sum(greatest(lead_of_model, 0)) as model_places,
    sum(greatest(lead_of_model, 0) * events) as model_events,
    sum(greatest(-lead_of_model, 0)) as other_places,
    sum(greatest(-lead_of_model, 0) * events) as other_events
from leads
where lead_of_model != 0
group by person_id
