-- Closes the study's other open runs. Whoever holds the study's lock knows that they are dead.
update runs
set status = 'failed', finished_at = now()::timestamp, error = $error
where study = $study and status = 'running' and run_id != $run_id
