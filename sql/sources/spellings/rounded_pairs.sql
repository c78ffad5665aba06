-- One row per unmatched id that is a known one, but that either has lost digits.
with numbers as (
    select * from (
        select
            id,
            true as is_given
        from {given}
        union all
        select
            id,
            false as is_given
        from {known}
    ) as ids
    where regexp_full_match(id, '\d{11,}|\d([.,]\d+)?[eE]\+\d\d')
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
)

select
    if(rounded.is_given, rounded.id, roundings.id) as given_id,
    min(if(rounded.is_given, roundings.id, rounded.id)) as known_id,
    false as is_whole
from rounded
inner join roundings
    on rounded.rounding = roundings.rounding and rounded.is_given <> roundings.is_given
where given_id in (select unmatched.id from {unmatched} as unmatched)
group by given_id
