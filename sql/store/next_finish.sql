-- One row: a finishing time after every other run's, even if the clock was set back.
select greatest(now()::timestamp, max(finished_at) + interval 1 microsecond) as finished_at
from runs
