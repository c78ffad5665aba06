-- Adds rows, given as a list of structs.
insert into {table_name} by name
select unnest($listed, max_depth := 2)
