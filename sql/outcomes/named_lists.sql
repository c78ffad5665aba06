-- One row per list that the outcomes name, and one with NULL if some name none. At most 1,001.
select distinct list_id
from risklist_labels
where is_case is not null
order by list_id nulls first
limit 1001
