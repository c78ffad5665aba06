-- Drops a scoring run's persons, but for the last record of whose a row is: an exclusion list may
-- name a row that has left the population.
delete from persons
where
    run_id = $run_id
    and (not $has_ids or exists (
        select 1
        from persons as others
        inner join runs on others.run_id = runs.run_id
        where
            runs.study = $study
            and others.run_id != $run_id
            and others.entity_id = persons.entity_id
            and others.person_id = persons.person_id
    ))
