-- One row per status given, with the list that it is for and how many lists it could be for.
-- A cancelled list counts only for a row that names it.
with candidates as (
    select
        given.place,
        count(*) as lists,
        any_value(places.list_id) as list_id,
        any_value(places.listed_on) as listed_on,
        any_value(places.arm) as arm,
        any_value(places.is_cancelled) as is_cancelled
    from {given} as given
    inner join {places} as places on given.entity_id = places.entity_id
    where
        coalesce(given.list_id = places.list_id, not places.is_cancelled)
        and coalesce(given.listed_on = places.listed_on, true)
    group by given.place
)

select
    given.entity_id,
    given.status,
    given.day,
    given.list_id as named_list,
    candidates.* exclude (place)
from {given} as given
left join candidates on given.place = candidates.place
