-- One row per bin of some outcomes runs, from the highest risk down.
select * from health_bins
where list_contains($run_ids::varchar[], run_id)
order by risk desc
