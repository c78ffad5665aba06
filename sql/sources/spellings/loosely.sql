-- An id without what saving it may add or lose: letter case, accents, spaces, quotes, brackets,
-- hyphens, zeros in front, zero decimals and thousands marks. R writes 100000 as 1e+05.
create or replace temp macro risklist_tidied(id) as
regexp_replace(lower(strip_accents(nfc_normalize(id))), '[-+=()<>{''"’}\[\]‐-―\s\pZ\pC]', '', 'g');

create or replace temp macro risklist_loosely(id) as case
    when regexp_full_match(id, '[1-9]\d*|\d*[A-Za-z][\w@.]*') then lower(id)
    when regexp_full_match(id, '\d(\.\d+)?[eE]\+(0\d|1[0-4])')
        then regexp_replace(id::double::varchar, '\.0$', '')
    when
        risklist_tidied(id)
        similar to '[1-9]\d?\d?([.,]\d\d\d)+([.,]00?)?|\d+(\.\d{3,}){2,}'
        then regexp_replace(risklist_tidied(id), '[.,]00?$|[.,]', '', 'g')
    else regexp_replace(risklist_tidied(id), '^0*(\d+)([.,]0+)?$', '\1')
end;
