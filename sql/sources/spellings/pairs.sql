-- One row per given id that is not known, and known id that it would be but for how it was saved.
create or replace temp table risklist_pairs as
with unmatched as (
    select distinct id from risklist_given_ids
    where id not in (select risklist_known_ids.id from risklist_known_ids)
),

-- A spreadsheet shows a long number as 1.23457E+15, and keeps only 15 digits of it.
rounded as (
    select
        id,
        if(contains(id, '+'), printf('%.5e', replace(id, ',', '.')::double), id) as rounding
    from unmatched
    where
        regexp_full_match(id, '\d([.,]\d+)?[eE]\+\d\d')
        or (
            length(id) > 15 and regexp_full_match(id, '\d+')
            and not exists (
                from risklist_given_ids as long_ids
                where length(long_ids.id) > 15 and regexp_matches(long_ids.id[16:], '[1-9]')
            )
        )
),

roundings as (
    select
        id,
        unnest([
            printf('%.5e', try_cast(id as double)), rpad(id[:15], length(id)::int, '0')
        ]) as rounding
    from risklist_known_ids
    where length(id) > 10 and exists (from rounded)
)

select
    unmatched.id as given_id,
    known.id as known_id
from unmatched
inner join risklist_known_ids as known on risklist_loosely(unmatched.id) = risklist_loosely(known.id)
union
select
    rounded.id,
    min(roundings.id)
from rounded
inner join roundings on rounded.rounding = roundings.rounding
group by rounded.id
