-- One row per id on a study's used lists, of an entity or a person, and list.
select
    targets.{id_column} as id,
    lists.list_id[2:]::bigint as list_number,
    lists.scores_run_id
from lists
inner join targets on lists.plan_run_id = targets.run_id and lists.campaign = targets.campaign
where lists.study = {study}
