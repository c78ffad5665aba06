-- One row per stay of an entity in some shards. It is at risk from risklist_enters up to, but not
-- on, risklist_until. With `once`, events from risklist_counted_from on end it.
with first_events as (
    select
        risklist_id,
        min(risklist_known_on) as known_on
    from {events}
    where $enters_with_events
    group by risklist_id
),

endings as (
    select
        risklist_id,
        risklist_day,
        min(min(risklist_known_on)) over (
            partition by risklist_id order by risklist_day desc
        ) as known_on
    from {events}
    where $once and is_predicted
    group by risklist_id, risklist_day
),

entered as (
    select
        entities.* exclude (risklist_enters),
        if($enters_with_events, known_on + 1, entities.risklist_enters) as risklist_enters,
        if($stay_days::integer is null, date '0001-01-01', entities.risklist_enters)
            as risklist_counted_from
    from {entities} as entities
    left join first_events on entities.risklist_key = first_events.risklist_id
    where risklist_shard between $low and $high
)

select
    entered.*,
    md5_number_upper(entered.risklist_id) as risklist_digest,
    least(risklist_leaves, risklist_enters + $stay_days::integer, known_on + 1, date '9999-12-31')
        as risklist_until
from entered
asof left join endings
    on
        entered.risklist_key = endings.risklist_id
        and entered.risklist_counted_from <= endings.risklist_day
order by risklist_shard
