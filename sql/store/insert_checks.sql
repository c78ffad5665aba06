-- Adds a run's checks, given as a list of structs.
insert into checks by name
select
    $run_id as run_id,
    unnest($checks, max_depth := 2)
