-- Takes out a run's opening row, to make way for its final one.
delete from runs
where run_id = $run_id and status = 'running'
