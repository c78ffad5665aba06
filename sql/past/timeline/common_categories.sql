-- One row per category of a column, commonest first. Letter case does not count: a category is
-- spelt as a model knows it, or else as most of its events spell it.
with spellings as (
    select
        {cell} as cell,
        count(*) as events,
        list(distinct risklist_id) as ids
    from {surveyed}
    group by all
),

categories as (
    select
        lower(cell) as folded,
        arg_max(cell, (events, cell)) as commonest,
        sum(events) / sum(sum(events)) over () as share_of_events,
        list_unique(flatten(list(ids))) as entities
    from spellings
    group by folded
)

select
    coalesce({known_spelling}, commonest) as category,
    share_of_events,
    entities
from categories
where folded is not null
order by share_of_events desc, category asc
limit $most
