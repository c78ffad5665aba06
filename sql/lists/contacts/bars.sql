-- One row per list and member whose refusal or wrong details still hold. Being reached on a later
-- day lifts them. One that has no day is as late as it can be, and later than all received so far.
with received as (
    select
        places.study,
        places.list_id,
        places.entity_id,
        places.person_id,
        given.status,
        given.day,
        given.received_at,
        lower(places.intervention) as intervention,
        coalesce(given.day, greatest(given.received_at::date, places.listed_on)) as latest_day,
        coalesce(places.person_id, places.entity_id) as person,
        lower(coalesce(places.person_column, places.id_column, places.scores_run_id)) as ids
    from latest_contacts as given
    inner join {places} as places
        on
            given.study = places.study
            and given.list_id = places.list_id
            and given.entity_id = places.entity_id
    where given.status in ('wrong details', 'refused') or given.day is not null
)

select distinct
    bars.study,
    bars.list_id,
    bars.entity_id,
    bars.person_id,
    bars.status,
    bars.intervention
from received as bars
anti join received as later
    on
        bars.ids = later.ids
        and bars.person = later.person
        and later.status in ('reached', 'took part')
        and bars.latest_day < later.day
        and (bars.day is not null or bars.received_at < later.received_at)
        and (bars.status = 'refused' or bars.intervention = later.intervention)
where bars.status in ('wrong details', 'refused')
