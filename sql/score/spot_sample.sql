-- One row per row of a random share of the population.
select {selected}
from {source}
where hash(risklist_position, risklist_part) <= {highest}
