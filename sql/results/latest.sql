-- A study's rows in one of the latest_ views.
select *
from {view_name}
where study = $study
