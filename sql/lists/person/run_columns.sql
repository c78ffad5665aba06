-- One row per run that had a data.id, with the columns that its ids are from.
select
    run_id,
    study,
    settings ->> '$.data.id' as id_column,
    settings ->> '$.data.person' as person_column
from runs
where id_column is not null
