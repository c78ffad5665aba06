-- One row per day that has rows, in order.
select
    observed_at::date as observed_on,
    count(is_case) as labelled,
    count(*) filter (where is_case) as cases,
    count(*) - count(is_case) as unlabelled
from {labels}
where observed_at is not null
group by all
order by all
