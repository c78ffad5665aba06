-- One row per given id that is not known, with what decides which pairs are worth seeking.
select distinct
    given.id,
    regexp_full_match(given.id, '\d+') as is_number,
    regexp_full_match(given.id, '\d{11,}|\d([.,]\d+)?[eE]\+\d\d') as is_long,
    regexp_full_match(given.id, '([^\pL\d]*\d){7,15}[^\pL]*') as is_like_a_phone,
    regexp_matches(given.id, '[,;|\s]') as has_parts
from {given} as given
anti join {known} as known on given.id = known.id
