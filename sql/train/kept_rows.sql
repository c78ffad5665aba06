-- One row per sampled row that is kept, in the sample's order.
select sampled.*
from read_parquet($file, hive_partitioning = false) as sampled
where sampled.file_row_number in (select kept.place from {kept} as kept)
order by sampled.file_row_number
