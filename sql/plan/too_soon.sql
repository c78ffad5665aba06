-- One row: how many of a list's contacts are among some other lists' members.
select count(*) as people
from targets
where
    run_id = $run_id
    and campaign = $campaign
    and arm = 'contact'
    and entity_id in (
        select members.entity_id from read_parquet($file, hive_partitioning = false) as members
        where list_contains($arms, members.arm)
    )
