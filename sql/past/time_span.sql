-- One row.
select
    max(observed_at)::date as last_day,
    count(*) - count(observed_at) as missing_times
from {dated}
