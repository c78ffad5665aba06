-- One row: how many stays in some shards begin while another stay of the same id lasts.
with ordered as (
    select
        risklist_enters,
        lag(risklist_until) over (partition by risklist_id order by risklist_enters) as until_before
    from {stays}
    where
        risklist_shard between $low and $high
        and risklist_enters <= $as_of
        and risklist_enters < risklist_until
)

select count(*) as overlapping
from ordered
where risklist_enters < until_before
