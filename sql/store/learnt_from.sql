-- One row: the labels that a training run learnt from, and how many cases another run lacked.
with own as (
    select * from samples
    where run_id = $run_id
),

other_cases as (
    select coalesce(row_digest, entity_id) as id from samples
    where run_id = $other and is_case
),

sampled as (
    select
        min(observed_at)::date as first_day,
        max(observed_at)::date as last_day,
        count(*) as sampled_rows,
        count(*) filter (where is_case) as sampled_cases,
        count(*) filter (
            where is_case and coalesce(row_digest, entity_id) not in (from other_cases)
        ) as new_cases,
        count(row_digest) = 0 as has_ids
    from own
)

select
    runs.settings,
    runs.finished_at,
    runs.cases,
    sampled.*
from runs, sampled
where runs.run_id = $run_id
