-- One row per list of a study that has statuses, and intervention, from the oldest on.
select * from list_funnels
where study = $study and has_statuses
order by listed_on asc, list_id[2:]::integer asc, listed desc, intervention asc
