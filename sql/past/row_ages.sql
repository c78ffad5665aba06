-- One row: how old the rows are, against the newest.
with ages as (
    select
        observed_at::date as day,
        max(observed_at::date) over () - observed_at::date as days
    from {dated}
)

select
    max(day) as last_day,
    median(days) as median_days,
    max(days) as most_days,
    count(*) filter (where days > $stale_days) as stale
from ages
