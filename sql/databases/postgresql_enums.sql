-- One row per value of each enum, in the enum's order.
select
    pg_type.typname::text as type_name,
    pg_enum.enumlabel::text as label
from pg_enum
inner join pg_type on pg_enum.enumtypid = pg_type.oid
order by pg_enum.enumtypid, pg_enum.enumsortorder
