-- One row per day on which events happened and day on which they became known.
select
    risklist_day as happened_on,
    risklist_known_on as known_on,
    count(*) as events
from {events}
where risklist_day is not null
group by all
order by all
