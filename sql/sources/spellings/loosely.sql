-- An id without what saving it may add or lose: letter case, spaces, quotes, hyphens, zeros in
-- front, zero decimals and thousands marks.
create or replace temp macro risklist_tidied(id) as
regexp_replace(lower(nfc_normalize(id)), '[-+=(){''"}\s\pZ\pC]', '', 'g');

create or replace temp macro risklist_loosely(id) as case
    when regexp_full_match(id, '[1-9a-z][0-9a-z@_]*') then id
    when regexp_full_match(risklist_tidied(id), '[1-9]\d?\d?([.,]\d\d\d)+')
        then translate(risklist_tidied(id), '.,', '')
    else regexp_replace(risklist_tidied(id), '^0*(\d+)([.,]0+)?$', '\1')
end;
