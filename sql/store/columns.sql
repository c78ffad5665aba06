-- One row per column of a table or view in the results schema.
select
    table_name,
    column_name,
    comment
from duckdb_columns()
where database_name = current_database() and schema_name = 'risklist'
