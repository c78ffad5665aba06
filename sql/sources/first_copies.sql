-- One row per row of a source that is no copy of an earlier one.
with repeats as (
    select
        id as risklist_repeated,
        first_place as risklist_first
    from {repeats}
)

select given.*
from {source} as given
left join repeats on given.{id_column} = repeats.risklist_repeated
where repeats.risklist_first is null or repeats.risklist_first = {row_number}
