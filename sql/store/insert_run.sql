-- Adds one run, given as a struct.
insert into runs by name
select unnest($fields)
