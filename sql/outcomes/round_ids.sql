-- One row per id that a round scored or listed. Its scores may have been pruned.
select entity_id as id from scores
where run_id = {run_id}
union all
select entity_id from list_members
where study = {study} and list_contains({list_ids}::varchar[], list_id)
