-- Adds one row, given as a struct.
insert into {table_name} by name
select unnest($fields)
