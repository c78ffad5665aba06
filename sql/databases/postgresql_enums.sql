-- One row per value of the enum that each column has, in the enum's order. Names of types may repeat
-- across schemas, so an enum is found by its number.
select
    typed.place,
    pg_enum.enumlabel::text as label
from (select 1) as one_row
left join (select * from {source} limit 0) as given on true -- noqa: ST05, AM09
cross join lateral unnest(array[{types}]::oid[]) with ordinality as typed (type_id, place)
inner join pg_enum on typed.type_id = pg_enum.enumtypid
order by typed.place, pg_enum.enumsortorder
