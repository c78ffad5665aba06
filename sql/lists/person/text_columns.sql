-- One row per column of text in a results table.
select
    table_name,
    column_name,
    data_type
from duckdb_columns()
where
    database_name = current_database()
    and schema_name = 'risklist'
    and data_type in ('VARCHAR', 'JSON')
    and table_oid in (select tables.table_oid from duckdb_tables() as tables)
order by table_name, column_index
