-- One row per list, or '' for none, and narrow bin of risk. A contact covers a person's every row.
with listed as (
    select
        coalesce(person_id, entity_id) as person,
        bool_or(arm = 'contact' or coalesce(status != 'not tried', false)) as is_contacted,
        arg_min(list_id, (listed_on, list_id)) as list_id
    from {members}
    group by all
),

marked as (
    select
        scores.risk,
        known.is_case,
        coalesce(listed.list_id, '') as list_id,
        coalesce(listed.is_contacted, false) as is_contacted
    from scores
    left join persons on scores.run_id = persons.run_id and scores.entity_id = persons.entity_id
    left join listed on coalesce(persons.person_id, scores.entity_id) = listed.person
    left join {known} as known on scores.entity_id = known.entity_id
    where scores.run_id = $run_id
)

select
    list_id,
    avg(risk) as risk,
    count(*) as scored,
    count(*) filter (where is_contacted) as contacted,
    count(is_case) as known,
    count(is_case) filter (where not is_contacted) as people,
    count(*) filter (where is_case and not is_contacted) as events
from marked
group by list_id, floor(ln((risk + 1e-15) / (1 - risk + 1e-15)) * $bins_a_unit)
order by risk desc, list_id asc
