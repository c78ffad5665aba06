-- One row per person who was scored or listed in a round, with the label that the events give.
select
    id as entity_id,
    (id in (from {had_event})) != $absent as is_case
from {people}
