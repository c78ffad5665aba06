-- One row per row of a source that is in a batch.
select *
from {source}
where risklist_part = {part} and risklist_position >= {low} and risklist_position < {high}
