-- One row per id that has a predicted event within the horizon from a day.
select distinct risklist_id as entity_id
from {predicted}
where
    risklist_day >= $first_day
    and risklist_day < $first_day::date + $horizon_days::integer
    and risklist_known_on < $as_of
