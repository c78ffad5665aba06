-- One row per row of a file, with the known spelling of its id.
select given.* replace (coalesce(same.known_id, given.{id_column}) as {id_column})
from read_parquet($file, hive_partitioning = false) as given
left join risklist_same_ids as same on given.{id_column} = same.given_id
