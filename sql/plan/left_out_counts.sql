-- One row per reason for leaving people out, and one for those who are left in.
select
    reason,
    count(*) as people,
    avg(risk) as mean_risk
from risklist_people
group by reason
