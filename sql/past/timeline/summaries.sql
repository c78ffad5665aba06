-- One row per wanted entity and day, to which one event table's features are added.
-- Events are first summed up by day, so that a busy entity costs no more than a daily one.
with events as (
    select
        risklist_id,
        risklist_time,
        risklist_day,
        risklist_known_on,
        {readings}
    from {events}
    where
        risklist_shard between $low and $high
        and risklist_known_on < $as_of
        and risklist_id in (select risklist_id from {wanted})
),

daily as (
    select
        risklist_id,
        risklist_day,
        risklist_known_on,
        {daily_totals}
    from events
    group by risklist_id, risklist_day, risklist_known_on
),

earlier as (
    select
        wanted.place,
        (wanted.as_of - daily.risklist_day)::integer as age,
        daily.* exclude (risklist_id, risklist_day, risklist_known_on)
    from {wanted} as wanted
    inner join daily
        on wanted.risklist_id = daily.risklist_id and wanted.as_of > daily.risklist_known_on
),

totals as (
    select
        place,
        {totals}
    from earlier
    group by place
)

select
    wanted.*,
    {features}
from {wanted} as wanted
left join totals on wanted.place = totals.place
