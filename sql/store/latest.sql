-- A study's rows in one of the latest_ views.
select *
from query_table($view_name)
where study = $study
