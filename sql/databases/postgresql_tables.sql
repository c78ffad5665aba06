-- One row per table or view, in PostgreSQL's dialect.
select
    current_database()::text as catalog_name,
    pg_namespace.nspname::text as schema_name,
    pg_class.relname::text as table_name,
    pg_table_is_visible(pg_class.oid) as is_default,
    case when pg_class.relkind in ('v', 'm') then pg_get_viewdef(pg_class.oid) end as definition
from pg_class
inner join pg_namespace on pg_class.relnamespace = pg_namespace.oid
where
    pg_class.relkind in ('r', 'p', 'f', 'v', 'm')
    and pg_namespace.nspname !~ '^(pg_|information_schema$)'
