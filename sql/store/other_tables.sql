-- One row: how many tables and views of the attached file are not results.
select count(*) as others
from information_schema.tables
where table_catalog = current_database() and table_schema <> 'risklist'
