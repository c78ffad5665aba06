-- One row per row of a file, with the known spelling of its id.
select given.* replace (coalesce(same.known_id, given.{id_column}) as {id_column})
from {given} as given
left join {same_ids} as same on given.{id_column} = same.given_id
