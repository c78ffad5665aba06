-- One row per id that may be a phone number, and per way to read it: as it stands, and without a
-- country code of one, two or three digits. Neither has the zero that is dialled within a country.
with numbers as (
    select
        id,
        regexp_replace(id, '\.0$|\D', '', 'g') as digits,
        ltrim(digits, '0') as dialled,
        contains(id, '+') as has_plus
    from {ids}
    where strlen(id) >= 7 and regexp_full_match(id, '[^\pL\d]*\d[^\pL+]*')
)

select
    id,
    digits,
    has_plus,
    codes.code_digits > 0 as has_code,
    ltrim(dialled[code_digits + 1:], '0') as national
from numbers, range(4) as codes (code_digits)
where length(national) between 7 and 12 and not (has_plus and code_digits = 0)
