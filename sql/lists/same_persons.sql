-- One row per entity that is given, or belongs to the same person as one that is.
with given as (
    select * from {given}
    union all by name
    select null::varchar as person_id
    where false
),

own_runs as (
    select run_id from runs
    where study = {study} and ({has_ids} or run_id = {scores_run_id})
),

-- Lists outlast pruning, and people's rows come and go.
known as (
    select
        entity_id,
        person_id
    from persons
    where run_id in (from own_runs)
    union all
    select
        entity_id,
        person_id
    from targets
    where run_id in (from own_runs)
    union all by name
    select * from {never_scored}
),

named as (
    select person_id from given
    union
    select known.person_id
    from given
    inner join known on given.entity_id = known.entity_id
)

select entity_id from given
where entity_id is not null
union
select entity_id from known
where person_id in (from named) and entity_id is not null
