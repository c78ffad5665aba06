-- Drops one scoring run's rows of a table that has one for each entity.
delete from {table_name}
where run_id = $run_id
