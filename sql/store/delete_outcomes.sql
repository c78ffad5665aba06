-- Drops the outcomes of a scoring run's people who are on none of its used lists.
delete from known_outcomes
where
    run_id in (
        select runs.run_id from runs
        where runs.scores_run_id = $run_id
    )
    and entity_id not in (
        select list_members.entity_id
        from list_members
        inner join lists
            on list_members.study = lists.study and list_members.list_id = lists.list_id
        where lists.scores_run_id = $run_id
    )
