-- One row per id that a round scored or listed. Its scores may have been pruned.
select entity_id as id from scores
where run_id = {run_id}
union
select entity_id from {members}
