-- One row per id that has a predicted event within the horizon from a day. An event of a key is
-- that of all the key's entities.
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
select stays.risklist_id as entity_id
from {stays} as stays
semi join keys on stays.risklist_key = keys.risklist_id
where $is_keyed
