-- One row per id that has a predicted event within the horizon from a day. An event of a key is
-- that of all the entities that have the key on that day.
with keys as (
    select distinct risklist_id
    from {predicted}
    where
        risklist_day >= $first_day
        and risklist_day < $first_day::date + $horizon_days::integer
        and risklist_known_on < $as_of
)

select risklist_id as entity_id
from keys
where not $is_keyed
union
select risklist_id as entity_id
from {stays}
where $is_keyed and risklist_enters <= $first_day
group by risklist_id
having arg_max_null(risklist_key, risklist_enters) in (select keys.risklist_id from keys)
