-- One row: how many unmatched ids would nearly match by chance, to judge by the known ids.
with alike as (
    select count(*) as ids
    from (select distinct id from risklist_known_ids) as known
    group by risklist_loosely(id)
)

select sum(if(ids > 1, ids, 0)) / sum(ids) * (select count(*) from risklist_unmatched) as expected
from alike
