-- One row per table or view in the study's database.
select
    table_schema,
    table_name,
    table_type = 'BASE TABLE' as is_table
from information_schema.tables
where table_catalog = current_database()
order by table_schema != 'main'
