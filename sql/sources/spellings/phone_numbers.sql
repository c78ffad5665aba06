-- One row per id that may be a phone number, and per way to read it: as it stands, and without a
-- country code. Neither has the zero that is dialled within a country.
with numbers as (
    select
        id,
        regexp_replace(id, '\.0$|\D', '', 'g') as digits,
        ltrim(digits, '0') as dialled,
        contains(id, '+') as has_plus,
        -- No code begins another, so the first digits say how long it is.
        case
            when dialled similar to '[17]\d{10,10}' then 1
            when regexp_matches(dialled, '^(2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58])')
                then 2
            when regexp_matches(dialled, '^[2-689]') then 3
        end as code_digits
    from {ids}
    where strlen(id) >= 7 and regexp_full_match(id, '[^\pL\d]*\d[^\pL+]*')
)

select
    id,
    digits,
    has_plus,
    has_code,
    ltrim(dialled[if(has_code, code_digits, 0) + 1:], '0') as national
from numbers, (values (false), (true)) as ways (has_code) -- noqa: AL05
where length(national) between 7 and 12 and (has_code or not has_plus)
