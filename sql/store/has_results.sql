-- One row.
select count(*) > 0 as has_results
from duckdb_tables()
where
    database_name = current_database()
    and schema_name = 'risklist'
    and table_name = 'schema_version'
