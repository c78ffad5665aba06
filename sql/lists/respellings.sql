-- One row per id on a used list that today's scores spell otherwise.
with sure as (
    select
        given_id as former_id,
        min(known_id) as id
    from {pairs}
    where is_whole
    group by given_id
    having count(*) = 1
),

listings as (
    select
        sure.*,
        listed.list_number,
        listed.scores_run_id
    from sure
    inner join {listed} as listed on sure.former_id = listed.id
),

-- Two ids that were ever scored together are two people.
together as (
    select listings.former_id
    from listings
    inner join {scored} as scored
        on listings.scores_run_id = scored.run_id and listings.id = scored.{id_column}
    union
    select listings.former_id
    from listings
    inner join {listed} as listed
        on listings.scores_run_id = listed.scores_run_id and listings.id = listed.id
),

corrected as (
    select * from listings
    where former_id not in (from together)
),

spellings as (
    select
        id,
        former_id as spelling,
        list_number
    from corrected
    union all
    select
        id,
        id as spelling,
        list_number
    from {listed}
    where id in (select corrected.id from corrected)
),

firsts as (
    select
        id,
        first(spelling order by list_number, spelling) as first_id
    from spellings
    group by id
)

select distinct
    $is_person as is_person,
    corrected.former_id,
    corrected.id,
    firsts.first_id -- As the person's first list had it, which drew their arm.
from corrected
inner join firsts on corrected.id = firsts.id
