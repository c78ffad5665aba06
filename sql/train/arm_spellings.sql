-- One row per spelling of an arm, from the commonest down, with its labelled rows.
select
    arm,
    count(*) filter (where is_case) as cases,
    count(*) filter (where not is_case) as controls
from {arms}
where is_settled and is_case is not null
group by arm
order by count(*) desc, arm asc
limit $most
