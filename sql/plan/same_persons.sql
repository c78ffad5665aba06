-- One row per entity that is given, or belongs to the same person as one that is, with its arm.
with given as (
    select * from read_parquet($files, hive_partitioning = false, union_by_name = true)
    union all by name
    select
        null::varchar as person_id,
        null::varchar as arm
    where false
),

own_runs as (
    select run_id from runs
    where study = $study and run_id = coalesce($only_run_id, run_id)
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
),

named as (
    select
        person_id,
        arm
    from given
    union
    select
        known.person_id,
        given.arm
    from given
    inner join known on given.entity_id = known.entity_id
)

select
    entity_id,
    arm
from given
where entity_id is not null
union
select
    known.entity_id,
    named.arm
from known
inner join named on known.person_id = named.person_id
