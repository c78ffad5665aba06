-- One row per narrow band of eligible people's risks, from the highest down. It spares the sort.
select
    count(*)::double as people,
    avg(risk) as mean_risk,
    min(risk) as least_risk
from {people}
where reason is null and risk > 0
group by floor(ln(risk) * 4096)
order by least_risk desc
