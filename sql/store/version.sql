-- One row.
select max(version) as version
from risklist.schema_version
