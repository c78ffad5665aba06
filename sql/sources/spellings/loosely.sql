-- One row per id, and the id without what saving it may add or lose: letter case, accents, spaces,
-- quotes, brackets, hyphens, zeros in front, zero decimals and thousands marks.
select
    id,
    regexp_replace(
        lower(strip_accents(nfc_normalize(id))), '[-+=()<>{''"’}\[\]‐-―\s\pZ\pC]', '', 'g'
    ) as tidied,
    case
        when regexp_full_match(id, '[1-9]\d*|\d*[A-Za-z][\w@.]*') then lower(id)
        -- R writes 100000 as 1e+05.
        when regexp_full_match(id, '\d(\.\d+)?[eE]\+(0\d|1[0-4])')
            then regexp_replace(id::double::varchar, '\.0$', '')
        when tidied similar to '[1-9]\d?\d?([.,]\d\d\d)+([.,]00?)?|\d+(\.\d{3,}){2,}'
            then regexp_replace(tidied, '[.,]00?$|[.,]', '', 'g')
        else regexp_replace(tidied, '^0*(\d+)([.,]0+)?$', '\1')
    end as loose_id
from {ids}
