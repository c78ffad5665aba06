-- One row: how many given ids miss a known one, and one such pair.
select
    count(distinct given_id) as missed,
    first(given_id order by given_id, known_id) as given_id,
    first(known_id order by given_id, known_id) as known_id
from {pairs}
where {condition}
