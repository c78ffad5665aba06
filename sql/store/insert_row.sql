-- Adds one row, whose columns are the fields of a struct.
insert into {table_name} by name
select unnest($fields)
