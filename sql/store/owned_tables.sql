-- One row per results table or view whose rows belong to a study.
select
    table_name,
    bool_or(column_name = 'study') as has_study
from duckdb_columns()
where
    database_name = current_database()
    and schema_name = current_schema()
    and column_name in ('study', 'run_id')
group by table_name
order by table_name
