-- One row per sampled row, in order: whether the champion's run sampled it too, with the label
-- that it had and its held-out risk. A run stores its held-out risks in the order of its sample.
with earlier as (
    select
        samples.*,
        coalesce(samples.observed_at >= models.holdout_from, true) as is_held_out,
        row_number() over (partition by is_held_out order by samples.rowid) as place
    from samples
    cross join models
    where samples.run_id = $run_id and models.model_id = $model_id
),

held_out as (
    select
        is_case,
        risk,
        row_number() over (order by rowid) as place
    from holdout_risks
    where model_id = $model_id
),

known as (
    select
        earlier.*,
        held_out.risk
    from earlier
    left join held_out
        on
            earlier.is_held_out
            and earlier.place = held_out.place
            and earlier.is_case = held_out.is_case
),

by_content as (
    select * from known
    where row_digest is not null
    qualify row_number() over (partition by row_digest, is_case order by place) = 1
)

select
    sampled.is_case,
    coalesce(by_id.is_case, by_content.is_case) is not null as is_seen,
    coalesce(by_content.is_case, by_id.is_case, false) as was_case,
    if(
        sampled.row_digest is not distinct from by_id.row_digest, by_id.risk, by_content.risk
    ) as risk
from read_parquet($file, file_row_number = true, hive_partitioning = false) as sampled
left join known as by_id
    on
        sampled.entity_id = by_id.entity_id
        and sampled.observed_at is not distinct from by_id.observed_at
left join by_content
    on sampled.row_digest = by_content.row_digest and sampled.is_case = by_content.is_case
order by sampled.file_row_number
