-- One row per scored entity. Of a person's rows that are left in, all but the riskiest go.
select
    marked.entity_id,
    persons.person_id,
    marked.risk,
    coalesce(
        marked.reason,
        case
            when
                row_number() over (
                    partition by persons.person_id, marked.reason
                    order by marked.risk desc, marked.entity_id asc
                ) > 1
                then 'same_person'
        end
    ) as reason
from read_parquet($file, hive_partitioning = false) as marked
inner join persons on marked.entity_id = persons.entity_id
where persons.run_id = $run_id
