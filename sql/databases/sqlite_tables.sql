-- One row per table or view, in SQLite's dialect.
select
    '' as catalog_name,
    'main' as schema_name,
    name as table_name,
    1 as is_default,
    case when type = 'view' then sql else '' end as definition
from sqlite_master
where type in ('table', 'view')
