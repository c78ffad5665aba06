-- Drops one scoring run's scores. Its other rows stay.
delete from scores
where run_id = $run_id
