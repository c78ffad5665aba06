-- One row per audited column and group of a scoring run. A person's `event` may be a risk.
select
    scored_groups.column_name,
    scored_groups.group_name,
    sum(people.event) as cases,
    sum(1 - people.event) as controls,
    sum(if(people.is_listed, people.event, 0)) as listed_cases,
    sum(if(people.is_listed, 1 - people.event, 0)) as listed_controls,
    sum(people.risk) as predicted
from scored_groups
inner join {people} as people on scored_groups.entity_id = people.entity_id
where
    scored_groups.run_id = $run_id
    and list_contains($columns::varchar[], scored_groups.column_name)
group by scored_groups.column_name, scored_groups.group_name
order by list_position($columns::varchar[], scored_groups.column_name)
