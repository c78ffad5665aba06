-- One row per unmatched id, and known id that is the same phone number but for a country code.
with candidates as (
    select
        unmatched.id as given_id,
        known.id as known_id,
        unmatched.digits as given_digits,
        if(known.has_code, known.digits, unmatched.digits) as longer,
        if(known.has_code, unmatched.digits, known.digits) as shorter,
        known.has_plus or unmatched.has_plus as has_plus
    from {known_phones} as known
    inner join {unmatched_phones} as unmatched
        on known.national = unmatched.national and known.has_code <> unmatched.has_code
)

select distinct
    given_id,
    known_id,
    true as is_whole
from candidates
-- Any number may end as another does, so one of the two must also be written as a phone number is.
where
    has_plus
    or (length(longer) > length(shorter) and (longer like '00%' or shorter like '0%'))
    -- A spreadsheet drops the plus and the zero. What is left is unlike every known id.
    or (
        length(shorter) >= 8
        and length(given_digits) not in (select length(own.digits) from {known_phones} as own)
    )
