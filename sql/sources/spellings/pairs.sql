-- One row per given id that is not known, and known id that it would be but for how it was saved.
create or replace temp table risklist_pairs as
with unmatched as (
    select distinct given.id
    from risklist_given_ids as given
    anti join risklist_known_ids as known on given.id = known.id
),

numbers as not materialized (
    select * from (
        select
            id,
            true as is_given
        from risklist_given_ids
        union all
        select
            id,
            false as is_given
        from risklist_known_ids
    )
    where length(id) > 6 and regexp_full_match(id, '\d{11,}|\d([.,]\d+)?[eE]\+\d\d')
),

-- A spreadsheet shows a long number as 1.23457E+15, and keeps only 15 digits of it.
rounded as (
    select
        id,
        is_given,
        if(contains(id, '+'), printf('%.5e', replace(id, ',', '.')::double), id) as rounding
    from numbers
    where
        contains(id, '+')
        or (
            length(id) > 15 and is_given not in (
                select whole.is_given from numbers as whole
                where regexp_full_match(whole.id, '\d{15,}[1-9]0*')
            )
        )
),

roundings as (
    select
        id,
        is_given,
        unnest([
            printf('%.5e', id::double), rpad(id[:15], length(id)::int, '0')
        ]) as rounding
    from numbers
    where not contains(id, '+') and (not is_given) in (select rounded.is_given from rounded)
),

-- A cell that holds several ids, or a remark after one.
parts as (
    select
        id,
        unnest(regexp_split_to_array(id, '[,;|\n]')) as part
    from unmatched
    where regexp_matches(id, '[,;|\s]')
),

-- A workbook shows the number 45 as C-0045, and other programs read 45.
prefixed as (
    select
        id,
        regexp_extract(id, '^[A-Za-z]+[-0]*([-\d]+)$', 1).replace('-', '') as number
    from risklist_known_ids
    where not exists (
        from risklist_known_ids as plain
        where regexp_full_match(plain.id, '\d+')
    )
)

select
    unmatched.id as given_id,
    known.id as known_id,
    true as is_whole -- Else the given id could as well be another.
from unmatched
inner join risklist_known_ids as known on risklist_loosely(unmatched.id) = risklist_loosely(known.id)
union
select
    unmatched.id,
    prefixed.id,
    true
from unmatched
inner join prefixed on unmatched.id = prefixed.number
union
select
    parts.id,
    known.id,
    false
from parts
inner join risklist_known_ids as known on regexp_extract(parts.part, '[^\s\[\]]+') = known.id
where not exists (
    from risklist_known_ids as spaced
    where regexp_matches(spaced.id, '[,;|\s]')
)
union
select
    if(rounded.is_given, rounded.id, roundings.id) as given_id,
    min(if(rounded.is_given, roundings.id, rounded.id)) as known_id,
    false
from rounded
inner join roundings on rounded.rounding = roundings.rounding and rounded.is_given <> roundings.is_given
where given_id in (from unmatched)
group by given_id
