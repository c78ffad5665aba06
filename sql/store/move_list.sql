-- Corrects the day on which a list was used.
update used_lists set used_on = $used_on
where
    list_id = $list_id
    and run_id in (
        select runs.run_id from runs
        where runs.study = $study
    )
