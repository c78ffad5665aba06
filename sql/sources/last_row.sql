-- At most one row: the first cell of a file's last row, if it is not elsewhere in that column.
with firsts as (
    select
        c0 as cell,
        file_row_number
    from read_parquet($file, file_row_number = true, hive_partitioning = false)
)

select min(cell) as cell
from firsts
where cell = (select arg_max_null(ends.cell, ends.file_row_number) from firsts as ends)
having count(*) = 1
