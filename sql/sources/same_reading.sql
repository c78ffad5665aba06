-- One row: a cell that two readings disagree on, or NULL.
select min({cell}) as example
from {source}
where {one} != {other}
