-- One row: how many rows have a value.
select count(cell) as row_count
from risklist_cells
