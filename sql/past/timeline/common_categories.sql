-- One row per category of a column, commonest first.
with cells as (
    select
        risklist_id,
        {cell} as cell
    from {surveyed}
)

select
    cell as category,
    count(*) / sum(count(*)) over () as share_of_events,
    count(distinct risklist_id) as entities
from cells
group by cell
qualify cell is not null
order by share_of_events desc, category asc
limit $most
