-- One row.
select max({observed_at})::date as last_day
from {source}
