-- One row: a digest of every value and its place.
select sum(hash({hashed}))::varchar as digest
from {source}
