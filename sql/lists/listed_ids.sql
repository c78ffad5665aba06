-- One row per list and id on it, in either arm, with the column of today's that the id is of.
with chosen as (
    select
        unnest({studies}::varchar[]) as study,
        unnest({list_ids}::varchar[]) as list_id,
        unnest({scores_run_ids}::varchar[]) as scores_run_id,
        unnest({kinds}::varchar[][]) as kinds,
        generate_subscripts({list_ids}::varchar[], 1) as list_number
)

select
    chosen.list_number,
    chosen.scores_run_id,
    unnest(chosen.kinds) as kind,
    unnest([members.entity_id, members.person_id]) as id
from chosen
inner join {members} as members
    on chosen.study = members.study and chosen.list_id = members.list_id
