-- One row: a cell that two readings disagree on, or NULL.
select min(cell) as example
from risklist_readings
where one_way != other_way
