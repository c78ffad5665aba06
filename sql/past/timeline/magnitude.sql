-- One row: the power of ten that a column's numbers typically have.
select round(avg(floor(log10(abs(cell)))))::integer as exponent
from (select {cell} as cell from {surveyed}) as cells
where cell != 0 and isfinite(cell)
