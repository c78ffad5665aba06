-- One row per table or view.
select
    database_name as catalog_name,
    schema_name,
    table_name,
    schema_name = 'main' as is_default,
    null as definition
from duckdb_tables()
where database_name = current_database()
union all
select
    database_name,
    schema_name,
    view_name,
    schema_name = 'main',
    sql
from duckdb_views()
where database_name = current_database() and not internal
