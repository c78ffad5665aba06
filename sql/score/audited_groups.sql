-- One row per scored entity and audited column.
select
    entity_id,
    unnest($names::varchar[]) as column_name,
    unnest(list_value(*columns('^c\d+$'))::varchar[]) as group_name
from {groups}
