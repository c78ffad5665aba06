-- One row per row of a table that one of a study's runs wrote.
select * from query_table($table_name)
where run_id in (
    select runs.run_id from runs
    where runs.study = $study
)
