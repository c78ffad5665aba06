-- One row per column of a table, with its type unless it takes text as it is. A cast to a type with
-- a length would cut text short, where an insert refuses it.
select
    pg_attribute.attname::text as column_name,
    case when pg_type.typcategory = 'S' then '' else format_type(pg_type.oid, -1) end as type_name
from pg_attribute
inner join pg_type on pg_attribute.atttypid = pg_type.oid
where pg_attribute.attrelid = {table_name}::regclass and pg_attribute.attnum > 0
order by pg_attribute.attnum
