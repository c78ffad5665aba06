-- One row per person of a round whose outcome is known: the given one, or else the recorded one.
with people as (
    select entity_id from scores
    where run_id = $scores_run_id
    union all
    select entity_id from list_members
    where study = $study and list_contains($list_ids::varchar[], list_id)
),

recorded as (
    select * from known_outcomes
    where run_id = $recorded_run_id
)

select given.*
from risklist_given as given
semi join people on given.entity_id = people.entity_id
union all by name
select recorded.* exclude (run_id)
from recorded
anti join risklist_given as given on recorded.entity_id = given.entity_id
