-- One row per used list of every study, in the order of use.
select * from lists
order by recorded_at, list_id[2:]::integer
