-- One row: how many values a key has, and how many entities hold one.
with held as (
    select distinct
        key_value,
        entity_id
    from {keyed}
    where key_value is not null
)

select
    count(distinct key_value) as value_count,
    count(*) as holders
from held
