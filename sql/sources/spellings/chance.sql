-- One row: how many unmatched ids would nearly match by chance, to judge by the known ids.
with alike as (
    select count(*) as ids
    from (select distinct id from risklist_known_ids) as known
    group by risklist_loosely(id)
),

unmatched as (
    select distinct given.id
    from risklist_given_ids as given
    anti join risklist_known_ids as known on given.id = known.id
)

select sum(if(ids > 1, ids, 0)) / sum(ids) * (select count(*) from unmatched) as expected
from alike
