-- One row per row of a table that is a study's.
select * from query_table($table_name)
where study = $study
