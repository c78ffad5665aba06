-- One row: the share of the known ids that nearly match another, as a stranger's may by chance.
with alike as (
    select count(*) as ids
    from {known}
    group by loose_id
)

select sum(if(ids > 1, ids, 0)) / sum(ids) as share
from alike
