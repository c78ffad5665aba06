-- One row per reason for leaving people out, and one for those who are left in.
select
    reason,
    count(*) as people,
    sum({risk}) as events,
    max({risk}) as max_risk
from {people}
group by reason
