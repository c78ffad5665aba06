-- One row per person whose outcome is known: the given one, or else the recorded one.
select * from {given}
union all by name
select recorded.*
from {recorded} as recorded
anti join {given} as given on recorded.entity_id = given.entity_id
