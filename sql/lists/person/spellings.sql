-- One row per id on record that is a wanted one, or would be but for how it was saved.
with alike as (
    select
        known.id,
        wanted.id as wanted_id
    from {known} as known
    inner join {wanted} as wanted on known.loose_id = wanted.loose_id
),

-- Two ids that were ever in one run are two people.
rivals as (
    select alike.wanted_id
    from {held} as held
    inner join alike on held.id = alike.id
    group by alike.wanted_id, held.run_id
    having count(distinct held.id) > 1
)

select
    id,
    wanted_id,
    wanted_id in (from rivals) as has_rival
from alike
order by id
