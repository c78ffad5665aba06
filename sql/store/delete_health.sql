-- Drops what was measured of a scoring run before its outcomes were added to.
delete from {table_name}
where run_id in (
    select runs.run_id from runs
    where runs.scores_run_id = $scores_run_id
)
