-- One row: how many given ids miss a known one, and one such pair. Unless each row counts, as
-- an event does, it is no miss if the known id is given too.
select
    count(distinct given_id) as missed,
    first(given_id order by given_id, known_id) as given_id,
    first(known_id order by given_id, known_id) as known_id
from risklist_pairs
where
    given_id not in (select risklist_same_ids.given_id from risklist_same_ids)
    and ($each_counts or known_id not in (select risklist_given_ids.id from risklist_given_ids))
