-- One row: whether a column of numbers varies, and has one that is not whole.
select min(cell) < max(cell) and bool_or(cell != floor(cell)) as is_measurement
from {cells}
