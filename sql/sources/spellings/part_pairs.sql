-- One row per known id in an unmatched cell that holds several ids, or a remark after one.
with parts as (
    select
        id,
        unnest(regexp_split_to_array(id, '[,;|\n]')) as part
    from {unmatched}
    where has_parts
)

select distinct
    parts.id as given_id,
    known.id as known_id,
    false as is_whole
from {known} as known
inner join parts on known.id = regexp_extract(parts.part, '[^\s\[\]]+')
