-- One row: a digest of every value and its place.
select sum(hash(*columns(*)))::varchar as digest
from {source}
